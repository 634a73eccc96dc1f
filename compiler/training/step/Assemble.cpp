#include "compiler/training/step/Assemble.h"

#include "compiler/training/step/Entries.h"
#include "dialects/exec/Ops.h"
#include "runtime/abi/Names.h"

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
  Op.setSplittable(!Chosen.MicroBatch && !Whole.Mixer);
  if (Whole.Mixer)
    Op.setMixerAttr(*Whole.Mixer);
  Op.setMemory(Chosen.Memory);
  Op.setReplicas(Chosen.Split.Replicas);
  Op.setShard(Chosen.Shard);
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
  Source.declareRequirements(B);
  Whole.AllMeans.declare(B);
  declareScalars(B, Module.getLoc());
  for (const Persistent &Tensor : Source.registry().Tensors)
    declareGlobal(B, Tensor.Loc, Tensor.Role, Tensor.Path, Tensor.Type);
  for (const Persistent *Tensor : llvm::make_second_range(Whole.Averaged))
    declareGlobal(B, Tensor->Loc, nn::Role::Average, Tensor->Path,
                  Tensor->Type);
  eraseDeadOps(Module);
}

OwningOpRef<ModuleOp> compileModel(MLIRContext &Context, Snapshot &Source,
                                   raw_ostream &Diagnostics,
                                   std::optional<int64_t> MicroBatch) {
  return elaborate(Context, Source, MicroBatch, Diagnostics, assemble);
}

} // namespace ingot::step
