include "mlir/Pass/PassBase.td"

def KeepCopiesPass : Pass<"ingot-keep-copies", "::mlir::ModuleOp"> {
  let summary = "Keep a 16-bit copy of each weight that would travel in f32 to be rounded";
  let description = [{
    For a sharded or offloaded parameter, a `scratch` global takes the place of its
    casts, and is written with it. Where only the optimizer is offloaded, the copy stays
    on the card and the parameter moves to the host.
  }];
}

def SchedulePass : Pass<"ingot-schedule", "::mlir::ModuleOp"> {
  let summary = "Order the backward pass and the update by what is alive";
  let description = [{
    An op after the forward pass moves up to its operands if its results go into
    globals, as a gradient's sum does; if it is a reduction; or if it is last to
    read as many bytes as it stores. Later passes keep to this order.
  }];
}

def RecomputePass : Pass<"ingot-recompute", "::mlir::ModuleOp"> {
  let summary = "Repeat parts of the forward pass instead of keeping their results";
  let description = [{
    As `exec.settings` says: `cheap` repeats elementwise work on values that are
    kept anyway, and `full` whole segments between narrow cuts. The copies stand
    just before their first use, behind a fence. They compute the same bits, and
    write no state. No later pass may merge equal ops. With full sharding or offloading it
    also repeats whatever is made of weights alone, under any setting.
  }];
}

def FusePass : Pass<"ingot-fuse", "::mlir::ModuleOp"> {
  let summary = "Group the ops of each graph into kernels, and order them";
  let description = [{
    Afterwards a graph holds only reads, data, fusions, loops, collectives and writes;
    each write takes a fusion result of its own; and block order is execution order. Cheap
    elementwise ops are recomputed by each kernel that needs them.
  }];
  let options = [
    Option<"Enable", "enable", "bool", "true",
           "If false, each primitive becomes a kernel of its own">,
    Option<"Bands", "bands", "bool", "false",
           "Whether a row kernel may also sum down the columns of bands of its rows">
  ];
}

def OrderWritesPass : Pass<"ingot-order-writes", "::mlir::ModuleOp"> {
  let summary = "Let fusions write straight into globals";
  let description = [{
    Afterwards the fusion whose result is written to a global runs after all
    others that read the old value, and declares it if it overwrites its own
    operand. Where no order allows that, a copy at the end does the write.
    A matmul also overwrites a temporary that it adds to and is last to read, and so
    does the last pass over long rows.
  }];
}

def OutlinePass : Pass<"ingot-outline", "::mlir::ModuleOp"> {
  let summary = "Turn fusions into calls of shared routines";
  let description = [{
    Afterwards there is no `nn.fusion`, and no two routines are equal. Equal
    layers so share their kernels, and compile time barely grows with depth.
  }];
}

def FetchPass : Pass<"ingot-fetch", "::mlir::ModuleOp"> {
  let summary = "Bring sharded and offloaded tensors to the kernels that use them";
  let description = [{
    Afterwards a kernel uses only whole tensors on its device. Each stretch of calls
    that uses another gets its own `to_card` and `all_gather`, and what goes into an
    offloaded global gets a `to_host`. So does a gradient that has long to wait, if
    parameters are offloaded. The first use of a summed gradient moves up to its sum.
  }];
}

def ScheduleCollectivesPass : Pass<"ingot-schedule-collectives", "::mlir::ModuleOp"> {
  let summary = "Group the collectives into buckets, and place their starts and waits";
  let description = [{
    Afterwards there is no `nn.collective`. A bucket starts right after the last call
    that computes one of its tensors, or reads the global that it fills, and is waited
    for right before the first that needs it. It is some all-reduces of one type, or
    any other collective. If the settings have a `window`, one that brings a tensor
    starts only that many bytes ahead, and one that takes a tensor away is waited for
    that many bytes later.
  }];
}

def PlanMemoryPass : Pass<"ingot-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Give every tensor its place, and lower entries to commands";
  let description = [{
    Afterwards routines are all that is left of `nn`. Globals have one place for
    all command lists; temporaries share an arena by their lifetimes. The tensors
    of a bucket lie side by side. A loop carries its values in place, and its turns
    read and write their own places of larger tensors.
    The calls of a horizontal group count as simultaneous.
  }];
  let dependentDialects = ["::ingot::exec::ExecDialect"];
}

def VerifyPlanPass : Pass<"ingot-verify-plan", "::mlir::ModuleOp"> {
  let summary = "Check that each read sees the write that it was meant to";
  let description = [{
    Replays each command list over the arenas, and changes nothing. It also
    checks bounds, that no launch writes what it reads without declaring so, and
    that none disturbs a collective in flight.
  }];
}

def CountWorkPass : Pass<"ingot-count-work", "::mlir::ModuleOp"> {
  let summary = "Note each launch's arithmetic and traffic, for `--profile`";
  let description = [{
    Afterwards each launch of a `train` list has the attributes `exec.flops` and
    `exec.bytes`, which outlive the routines that they were counted on. They are the
    figures of `ingot explain`, for one run. Its location says how its time is shared
    among the lines that were fused into it.
  }];
  let options = [
    Option<"FlopCost", "flop-cost", "double", "1",
           "The bytes that move in the time of one flop of a matmul">,
    Option<"InstructionCost", "instruction-cost", "double", "1",
           "Likewise, of any other instruction on one element">
  ];
}
