include "mlir/Pass/PassBase.td"

def KeepSubnormalsPass : Pass<"ingot-keep-subnormals", "::mlir::ModuleOp"> {
  let summary = "Find whether the program can tell a subnormal number from 0";
  let description = [{
    It can if it states one, or if it takes a logarithm, a root or a power of data,
    or divides by data, with no epsilon to keep that away from 0. Then the settings
    say `subnormals`. Unless the update can tell too, the optimizer's state is
    still stored without them, since a decaying average would stay among them for
    good.
  }];
}

def MixedPrecisionPass : Pass<"ingot-mixed-precision", "::mlir::ModuleOp"> {
  let summary = "Insert the casts that the `precision` setting asks for";
  let description = [{
    It changes the regions of `nn.grad` and the `evaluate` entries. Afterwards
    their matmuls and attentions state their precision, the activations that are
    likely to be stored pass through 16 bits, and frozen parameters have 16 bits.
    No op is `pinned`.
  }];
}

def NarrowMomentsPass : Pass<"ingot-narrow-moments", "::mlir::ModuleOp"> {
  let summary = "Hold the optimizer's state in bf16, if the settings ask for that";
  let description = [{
    A step widens the state, computes in f32 as before, and rounds what it stores up or
    down at random, so that the mean is the exact value. Scalars stay f32.
  }];
}
