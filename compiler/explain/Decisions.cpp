#include "compiler/explain/Decisions.h"

#include "compiler/analysis/Cohorts.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot::nn;
using llvm::formatv;

namespace ingot {

DecisionLog::DecisionLog(ModuleOp Module)
    : Module(Module), Listener(Module.getContext(), [this](Diagnostic &Said) {
        if (Said.getSeverity() != DiagnosticSeverity::Remark)
          return failure();
        Decisions.push_back({"", Said.str(), layerOf(Said.getLocation()).str(),
                             lineOf(Said.getLocation())});
        return success();
      }) {
  Before = count();
}

/// Of the entries of a step, but for routines and calls.
DecisionLog::Census DecisionLog::count() {
  Census Found;
  Found.Routines = llvm::range_size(Module.getOps<RoutineOp>());
  for (auto Entry : Module.getOps<EntryOp>()) {
    Found.Calls += llvm::range_size(Entry.getOps<CallOp>());
    if (Entry.getKind() != EntryKind::Train)
      continue;
    Entry.getBody()->walk([&](Operation *Op) {
      Found.Ops += !isa<ReadOp, WriteOp, YieldOp>(Op);
      Found.Products += isa<MatmulOp>(Op);
      Found.Convolutions += isa<LibraryConvOp>(Op);
      Found.Reductions += isa<ReduceOp>(Op);
      if (Op->hasAttr(CohortAttribute)) {
        ++Found.InCohorts;
        Found.Cohorts += !continuesCohort(Op);
      }
      if (auto Gemm = dyn_cast<GemmOp>(Op)) {
        ++Found.Gemms;
        Found.Epilogues += Gemm.getAddend() || Gemm.getBias() ||
                           Gemm.getActivation() != Activation::None;
      }
      if (auto Fusion = dyn_cast<FusionOp>(Op)) {
        ++Found.Fusions;
        Found.Overwrites += llvm::count_if(
            Fusion.getOverwrites(), [](int64_t Which) { return Which >= 0; });
      }
    });
  }
  return Found;
}

static std::string summarizePlan(ModuleOp Module) {
  int64_t Apart = 0, Packed = 0;
  for (auto Space : Module.getOps<exec::ArenaOp>())
    if (Space.getArena() == exec::Arena::Temporary)
      Packed = Space.getBytesAttr().getInt();
  Module.walk([&](exec::LaunchOp Launch) {
    for (auto Slice : Launch.getWrites().getAsRange<exec::SliceAttr>())
      if (Slice.getArena() == exec::Arena::Temporary)
        Apart += Slice.getBytes();
  });
  return formatv("{0} of temporaries fit in {1}, since those that are never "
                 "live together share memory",
                 formatBytes(Apart), formatBytes(Packed));
}

std::string DecisionLog::summarize(StringRef Pass, const Census &After) {
  if (Pass == "autodiff")
    return formatv(
        "the backward pass adds {0}, since it needs a gradient only "
        "between a trained parameter and the loss",
        formatNoun(std::max<int64_t>(After.Products - Before.Products, 0),
                   "product", "products"));
  if (Pass == "select-convolutions" && After.Convolutions != 0)
    return formatv("convolutions and their gradients run as {0} to cuDNN, "
                   "since it needs no matrix of patches",
                   formatNoun(After.Convolutions, "call", "calls"));
  if (Pass == "decompose" && After.Ops != Before.Ops)
    return formatv("composites became primitives, so that they can fuse with "
                   "their neighbours: {0} ops are now {1}",
                   Before.Ops, After.Ops);
  if (Pass == "split-reductions" && After.Reductions > Before.Reductions)
    return formatv(
        "long reductions gained {0}, so that threads can share them "
        "and still sum in a fixed order",
        formatNoun(After.Reductions - Before.Reductions, "stage", "stages"));
  if (Pass == "simplify" && After.Ops < Before.Ops)
    return formatv("{0} of {1} ops were dropped, since they were constant, "
                   "unused or equal to others",
                   Before.Ops - After.Ops, Before.Ops);
  if (Pass == "select-gemms" && After.Gemms != 0)
    return formatv("cuBLASLt computes {0}, {1} with an addend, a bias or an "
                   "activation folded in to save a pass over memory",
                   formatNoun(After.Gemms, "product", "products"),
                   After.Epilogues);
  if (Pass == "fuse")
    return formatv("{0} ops run as {1}, since ops whose loops agree can pass "
                   "values in registers",
                   Before.Ops, formatNoun(After.Fusions, "kernel", "kernels"));
  if (Pass == "order-writes" && After.Overwrites != 0)
    return formatv("{0} in place, after the last reader of the old value",
                   formatNoun(After.Overwrites, "tensor is updated",
                              "tensors are updated"));
  if (Pass == "outline")
    return formatv("the {0} kernels of training, evaluation and initialization "
                   "need code for only {1}, since the rest are equal to those",
                   After.Calls, After.Routines);
  if (Pass == "form-cohorts" && After.Cohorts != 0)
    return formatv("{0} kernels form {1}, whose members can share a launch "
                   "since none needs another",
                   After.InCohorts,
                   formatNoun(After.Cohorts, "cohort", "cohorts"));
  return Pass == "plan-memory" ? summarizePlan(Module) : "";
}

void DecisionLog::finish(StringRef Pass) {
  Census After = count();
  if (std::string Summary = summarize(Pass, After); !Summary.empty())
    Decisions.push_back({"", Summary});
  for (; Finished < Decisions.size(); ++Finished)
    Decisions[Finished].Pass = Pass;
  Before = After;
}

} // namespace ingot
