include "mlir/Pass/PassBase.td"

def VaryLengthsPass : Pass<"ingot-vary-lengths", "::mlir::ModuleOp"> {
  let summary = "Add steps for batches whose samples are short";
  let description = [{
    For inputs whose length varies, `shorter` entries follow the step. Each is a copy
    that takes all positions from some length on to be padding, and computes nothing
    there that is constant or that reaches no result. There are none if that saves little.
  }];
}

def LossScalePass : Pass<"ingot-loss-scale", "::mlir::ModuleOp"> {
  let summary = "Scale the loss, unscale the gradients, and adjust the scale";
  let description = [{
    Afterwards there is no `nn.update_scale`. The scale and its age are optimizer
    state, so the host never decides whether a step applies. Gradients are f32
    again before they are unscaled, and are unscaled before anything else sees
    them.
  }];
}

def AllReducePass : Pass<"ingot-all-reduce", "::mlir::ModuleOp"> {
  let summary = "Merge the results of each grad op over the replicas";
  let description = [{
    Afterwards a grad op gives one replica's results, and collectives make those
    of the whole batch from them. All that follows is the same on every replica,
    so all apply or skip a step together.
  }];
}

def ShardPass : Pass<"ingot-shard", "::mlir::ModuleOp"> {
  let summary = "Have each replica update only its share of each parameter";
  let description = [{
    A large gradient is reduced and scattered. Elementwise ops on it, and the
    optimizer state that they write, then hold one share. A sum of all elements
    adds an all-reduce, and any other op gathers its operand, as does the write
    of the parameter.
  }];
}

def AccumulatePass : Pass<"ingot-accumulate", "::mlir::ModuleOp"> {
  let summary = "Run a grad op once for each micro-batch, and merge its results";
  let description = [{
    Afterwards every grad op has one part. One that had more is in a loop, which
    carries sums in f32 or i64. If the replicas exchange its gradients, the last part
    follows the loop, so that they can do so during its backward pass.
  }];
}
