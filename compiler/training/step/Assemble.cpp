#include "compiler/training/step/Assemble.h"

#include "compiler/autodiff/Sweep.h"
#include "compiler/training/step/Entries.h"
#include "dialects/exec/Ops.h"
#include "runtime/abi/Names.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

static void declareSettings(OpBuilder &B, const Assembly &Whole) {
  const Tuning &Chosen = Whole.Chosen;
  auto Op = exec::SettingsOp::create(B, Whole.Source.locate(Chosen.Where),
                                     TypeRange(), ValueRange());
  Op.setPrecision(Chosen.Precision);
  Op.setRecompute(Chosen.Recompute);
  Op.setMicroBatch(Chosen.Split.MicroBatch);
  Op.setSplittable(!Chosen.MicroBatch && !Whole.Unsplittable);
  Op.setGrain(
      std::gcd(Whole.Source.normGroup().value_or(1), Chosen.Split.Rows));
  if (Whole.Unsplittable) {
    Op.setMixerAttr(Whole.Unsplittable->Mixer);
    Op.setNorms(Whole.Unsplittable->Norms);
  }
  Op.setMemory(Chosen.Memory);
  Op.setReplicas(Chosen.Split.Replicas);
  Op.setHostMemory(Chosen.HostMemory);
  Op.setShard(Chosen.Shard);
  Op.setOffload(Chosen.Offload);
  Op.setNarrowMoments(Chosen.NarrowMoments);
  Op.setPlainAttention(Chosen.PlainAttention);
}

/// The scalars of Names.h that every program has.
static void declareScalars(OpBuilder &B, Location Loc) {
  auto Declare = [&](nn::Role Role, Type Element, ArrayRef<StringRef> Names) {
    for (StringRef Name : Names)
      declareGlobal(B, Loc, Role, Name, RankedTensorType::get({}, Element));
  };
  using namespace abi::control;
  using namespace abi::report;
  Declare(nn::Role::Control, B.getI64Type(),
          {Seed, BatchNumber, FirstSample, Steps, Rows});
  Declare(nn::Role::Optimizer, B.getI64Type(), {abi::StepCounter});
  Declare(nn::Role::Report, B.getF32Type(), {Rate, GradNorm});
  Declare(nn::Role::Report, B.getI32Type(), {abi::report::Fault});
  Declare(nn::Role::Report, B.getI64Type(), {FaultPosition, FaultValue});
}

/// Each graph has read as many rows of an input as it takes.
static void bindInputs(ModuleOp Module, int64_t Rows) {
  auto WithRows = [&](Type Tensor) {
    Shape Sizes(cast<RankedTensorType>(Tensor).getShape());
    Sizes.front() = Rows;
    return cast<RankedTensorType>(Tensor).clone(Sizes);
  };
  for (auto Global : Module.getOps<GlobalOp>())
    if (Global.getRole() == Role::Input)
      Global.setType(WithRows(Global.getType()));
  Module.walk([&](ReadOp Read) {
    if (getPrefixedRole(Read) != Role::Input || shapeOf(Read).front() == Rows)
      return;
    nn::Builder B(Read.getLoc(), Read.getOperation());
    Read.replaceAllUsesWith(
        B.slice(B.make<ReadOp>(WithRows(Read.getType()), Read.getGlobalAttr()),
                0, 0, shapeOf(Read).front()));
    Read.erase();
  });
}

static void assemble(Model &Source) {
  ModuleOp Module = Source.module();
  Operation *LastDeclaration = &Module.getBody()->back();
  Assembly Whole(Source);
  buildTraining(Whole);
  buildEvaluation(Whole);

  OpBuilder B(Module.getContext());
  B.setInsertionPointAfter(LastDeclaration);
  Source.declareFingerprints(B);
  declareSettings(B, Whole);
  Whole.AllChecks.declare(B);
  Whole.Uses.declare(B, Module);
  Source.declareRequirements(B);
  Whole.AllMeans.declare(B);
  if (Whole.WholeBatches)
    exec::BatchesOp::create(B, Whole.modelLoc(), *Whole.WholeBatches);
  declareScalars(B, Module.getLoc());
  for (const Persistent &Tensor : Source.registry().Tensors)
    declareGlobal(B, Tensor.Loc, Tensor.Role, Tensor.Path, Tensor.Type);
  for (const Persistent *Tensor : llvm::make_second_range(Whole.Averaged))
    declareGlobal(B, Tensor->Loc, nn::Role::Average, Tensor->Path,
                  Tensor->Type);
  eraseDeadOps(Module);
  bindInputs(Module, Whole.InputRows);
  Module.walk([&](RankOp Rank) {
    fail(Source.findSpan(Rank.getLoc()),
         "this ranks the samples, which only a 'metric' line outside any loop "
         "can do");
  });
}

static std::variant<Value, Operation *> derive(nn::Builder &B, Value Of,
                                               Value Seed, Value By) {
  if (Operation *Stuck = findUndifferentiable(By, Of))
    return Stuck;
  FailureOr<SmallVector<Value>> Found =
      sweep(B, Goal{{By}, {Of}, {Seed}}, SweepKind::Appending);
  return Found.value_or(SmallVector<Value>(1)).front();
}

OwningOpRef<ModuleOp> compileModel(MLIRContext &Context, Snapshot &Source,
                                   raw_ostream &Diagnostics,
                                   std::optional<int64_t> MicroBatch) {
  return elaborate(Context, Source, MicroBatch, Diagnostics, derive, assemble);
}

} // namespace ingot::step
