include "mlir/Pass/PassBase.td"

def CountWorkPass : Pass<"ingot-count-work", "::mlir::ModuleOp"> {
  let summary = "Note each launch's arithmetic and traffic, for `--profile`";
  let description = [{
    Afterwards each launch of a `train` list has the attributes `flops` and `bytes`,
    which outlive the routines that they were counted on. They are the figures of
    `ingot explain`, for one run.
  }];
}
