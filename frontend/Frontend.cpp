#include "frontend/Frontend.h"

#include "dialects/exec/Ops.h"
#include "frontend/Limits.h"
#include "frontend/step/Entries.h"
#include "frontend/step/Fingerprint.h"
#include "frontend/step/Host.h"
#include "frontend/step/Secrets.h"
#include "runtime/abi/Names.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"

using namespace mlir;

namespace ingot::frontend {

static void declareSettings(OpBuilder &B, const Assembly &Whole) {
  const Tuning &Chosen = Whole.Chosen;
  auto Op = exec::SettingsOp::create(B, Whole.Shared.locate(Chosen.Where),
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

static OwningOpRef<ModuleOp> buildModule(Compilation &Shared) {
  Span Start = Shared.Source.start();
  OwningOpRef<ModuleOp> Module = ModuleOp::create(
      Shared.locate(Start), llvm::sys::path::stem(Start.File->name()));
  Tuning Chosen = declareHost(Shared, *Module);
  refuseCredentials(*Module);
  Operation *LastDeclaration = &Module->getBody()->back();

  Assembly Whole{Shared, *Module, Chosen, {}, Checks(Shared), {}, {}};
  buildTraining(Whole);
  buildEvaluation(Whole);
  // Last, so that a model can be drafted and checked before it has data.
  if (!Shared.Source.section(ast::Section::Kind::TrainData))
    fail(Start, "there is no 'data train' block to read the inputs");

  OpBuilder B(&Shared.Context);
  B.setInsertionPointAfter(LastDeclaration);
  declareFingerprints(B, Module->getLoc(), Shared);
  declareSettings(B, Whole);
  Whole.AllChecks.declare(B);
  Whole.AllMeans.declare(B);
  declareScalars(B, Module->getLoc());
  for (const Persistent &Tensor : Shared.Known.Tensors)
    declareGlobal(B, Tensor.Loc, Tensor.Role, Tensor.Path, Tensor.Type);
  for (const Persistent *Tensor : llvm::make_second_range(Whole.Averaged))
    declareGlobal(B, Tensor->Loc, nn::Role::Average, Tensor->Path,
                  Tensor->Type);
  for (nn::EntryOp Entry : Module->getOps<nn::EntryOp>())
    eraseDeadOps(*Entry.getBody());
  return Module;
}

static OwningOpRef<ModuleOp> compile(MLIRContext &Context, StringRef Path,
                                     const FileTexts *Stored,
                                     const std::vector<Definition> &Definitions,
                                     raw_ostream &Diagnostics, Snapshot *Read) {
  Context.loadDialect<nn::NNDialect, exec::ExecDialect>();
  OwningOpRef<ModuleOp> Module;
  // A stack of its own makes the limits on depth hold whatever the caller's is.
  llvm::thread(std::optional(limits::StackBytes), [&] {
    Program Source;
    Reporter Out(Diagnostics);
    try {
      Source.load(Path, Stored);
      for (const auto &[Name, Value] : Definitions)
        Source.define(Name, Value);
      Compilation Shared(Context, Source, Out);
      Module = buildModule(Shared);
      if (Read)
        *Read = {Source.start().File->name().str(), Source.texts(),
                 Definitions};
    } catch (const ModelError &Failure) {
      Out.report(Failure);
    }
  }).join();
  return Module;
}

OwningOpRef<ModuleOp> compileModel(MLIRContext &Context, StringRef Path,
                                   const std::vector<Definition> &Definitions,
                                   raw_ostream &Diagnostics, Snapshot *Read) {
  return compile(Context, Path, nullptr, Definitions, Diagnostics, Read);
}

OwningOpRef<ModuleOp> compileModel(MLIRContext &Context, const Snapshot &Model,
                                   raw_ostream &Diagnostics) {
  return compile(Context, Model.Path, &Model.Files, Model.Definitions,
                 Diagnostics, nullptr);
}

} // namespace ingot::frontend
