include "mlir/Pass/PassBase.td"

def EmitKernelsPass : Pass<"ingot-emit-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn map, row, column and scatter routines into kernels";
  let description = [{
    Afterwards the only routines left are matmuls, attention and library calls,
    which are up to each target. The options are all that this pass knows of a target.

    An `exec.merged` becomes one kernel, which holds the code of each of its routines once.
  }];
  let options = [
    Option<"Width", "width", "unsigned", "8", "Elements that a lane takes at once">,
    Option<"ColumnWidth", "column-width", "unsigned", "32",
           "The same in a column reduction, whose lanes walk down rows">,
    Option<"LeastLanes", "least-lanes", "unsigned", "1",
           "The fewest lanes that a group may have; a power of two">,
    Option<"Lanes", "lanes", "unsigned", "1", "The most, which a very long row gets twice; also a power of two">,
    Option<"NarrowIndices", "narrow-indices", "bool", "false",
           "Whether 32-bit arithmetic is cheaper, for the indices that fit">
  ];
  let dependentDialects = [
    "::ingot::kernel::KernelDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}
