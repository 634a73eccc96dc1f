include "mlir/Pass/PassBase.td"

def FusePass : Pass<"ingot-fuse", "::mlir::ModuleOp"> {
  let summary = "Group the ops of each entry into kernels, and order them";
  let description = [{
    Afterwards an entry holds only reads, data, fusions and writes; each write
    takes a fusion result of its own; and block order is execution order. Cheap
    elementwise ops are recomputed by each kernel that needs them.
  }];
  let options = [
    Option<"Enable", "enable", "bool", "true",
           "If false, each primitive becomes a kernel of its own">
  ];
}

def OrderWritesPass : Pass<"ingot-order-writes", "::mlir::ModuleOp"> {
  let summary = "Let fusions write straight into globals";
  let description = [{
    Afterwards the fusion whose result is written to a global runs after all
    others that read the old value, and declares it if it overwrites its own
    operand. Where no order allows that, a copy at the end does the write.
  }];
}

def OutlinePass : Pass<"ingot-outline", "::mlir::ModuleOp"> {
  let summary = "Turn fusions into calls of shared routines";
  let description = [{
    Afterwards there is no `nn.fusion`, and no two routines are equal. Equal
    layers so share their kernels, and compile time barely grows with depth.
  }];
}

def PlanMemoryPass : Pass<"ingot-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Give every tensor its place, and lower entries to commands";
  let description = [{
    Afterwards routines are all that is left of `nn`. Globals have one place for
    all command lists; temporaries share an arena by their lifetimes.
  }];
  let dependentDialects = ["::ingot::exec::ExecDialect"];
}

def VerifyPlanPass : Pass<"ingot-verify-plan", "::mlir::ModuleOp"> {
  let summary = "Check that each read sees the write that it was meant to";
  let description = [{
    Replays each command list over the arenas, and changes nothing. It also
    checks bounds, and that no launch writes what it reads without declaring so.
  }];
}
