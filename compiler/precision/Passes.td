include "mlir/Pass/PassBase.td"

def MixedPrecisionPass : Pass<"ingot-mixed-precision", "::mlir::ModuleOp"> {
  let summary = "Insert the casts that the `precision` setting asks for";
  let description = [{
    It changes the regions of `nn.grad` and the `evaluate` entries. Afterwards
    their products and attentions state their precision, the activations that are
    likely to be stored pass through 16 bits, and frozen parameters have 16 bits.
    No op is `pinned`.
  }];
}
