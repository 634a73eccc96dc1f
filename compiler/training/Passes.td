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

def OffloadPass : Pass<"ingot-offload", "::mlir::ModuleOp"> {
  let summary = "Choose the globals that live in the host's memory";
  let description = [{
    Those are the large ones of the optimizer and of `ema` and, if the settings ask for
    it, the parameters. `keep-copies` adds master weights.
  }];
  let options = [
    Option<"HasCard", "has-card", "bool", "true",
           "If false the device is the host, and the setting is turned off">
  ];
}

def ServePass : Pass<"ingot-serve", "::mlir::ModuleOp"> {
  let summary = "Give the `predict` entries weights of their own";
  let description = [{
    One process predicts, so it cannot use shares, and it has room for master weights.
    Where training holds its weights so, those entries read `served` globals, which a
    `serve` entry initializes. No process allocates both sets.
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
    of the parameter. With `full` sharding the large parameters and their averages
    hold one share too, and other ops go on reading them whole.
  }];
}

def AccumulatePass : Pass<"ingot-accumulate", "::mlir::ModuleOp"> {
  let summary = "Run a grad op once for each micro-batch, and merge its results";
  let description = [{
    Afterwards every grad op has one part. One that had more is in a loop, which
    carries sums in f32 or i64. If the replicas exchange its gradients, the last part
    follows the loop, so that they can do so during its backward pass. With `full`
    sharding, each turn scatters its gradients instead, and the loop carries shares.
  }];
}
