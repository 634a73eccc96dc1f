include "mlir/Pass/PassBase.td"

def AutodiffPass : Pass<"ingot-autodiff", "::mlir::ModuleOp"> {
  let summary = "Replace each nn.grad with its forward and backward ops";
  let description = [{
    Afterwards there is no `nn.grad` or `nn.custom_gradient`. Rules use forward
    values directly: there is no tape, and later passes decide what is kept and what is recomputed.
  }];
}
