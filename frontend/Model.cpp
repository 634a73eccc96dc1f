#include "frontend/Model.h"

#include "dialects/exec/Ops.h"
#include "frontend/recipe/Fingerprint.h"
#include "frontend/recipe/Globs.h"
#include "frontend/recipe/Host.h"
#include "frontend/recipe/Secrets.h"
#include "frontend/recipe/Update.h"
#include "frontend/syntax/Limits.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"

using namespace mlir;

namespace ingot::frontend {

namespace {
class ModelRun : public Elaboration {
public:
  ModelRun(Compilation &Shared, Block &Graph, bool Training, int64_t Rows)
      : E(Shared, Graph, Training, Rows) {
    E.runModel();
    for (const Argument &Glob : Training ? E.globs() : ArrayRef<Argument>())
      checkMatches(Glob, Shared.Known, /*OrState=*/false);
  }

  const Findings &findings() const override { return E.findings(); }
  BatchAxis &batchAxis() override { return E.batchAxis(); }

private:
  Elaborator E;
};
} // namespace

const Registry &Model::registry() const { return Shared.Known; }

std::unique_ptr<UpdateRule> Model::readUpdateRule(Block &Graph) {
  return frontend::readUpdateRule(Shared, Graph, /*IsTrial=*/false);
}

std::unique_ptr<UpdateRule> Model::tryUpdateRule(Block &Graph) {
  return frontend::readUpdateRule(Shared, Graph, /*IsTrial=*/true);
}

std::unique_ptr<Elaboration> Model::run(Block &Graph, bool Training,
                                        int64_t Rows) {
  return std::make_unique<ModelRun>(Shared, Graph, Training, Rows);
}

std::optional<int64_t> Model::normGroup() const { return Shared.NormGroup; }

void Model::declareFingerprints(OpBuilder &B) const {
  frontend::declareFingerprints(B, Module->getLoc(), Shared);
}

void Model::declareRequirements(OpBuilder &B) const {
  for (const auto &[Needs, Loc] : Shared.Known.Requirements)
    exec::RequireOp::create(
        B, Loc, Needs.Condition,
        B.getStrArrayAttr(llvm::to_vector_of<StringRef>(Needs.Message)));
}

Span Model::modelBlock() const {
  return Shared.Source.section(ast::Section::Kind::Model)->Where;
}

Span Model::trainBlock() const {
  return Shared.Source.section(ast::Section::Kind::Train)->Where;
}

Location Model::locate(Span Where) const { return Shared.locate(Where); }

Span Model::findSpan(Location Loc) const { return Shared.findSpan(Loc); }

void Model::failUndifferentiable(Operation *Op) const {
  Shared.failUndifferentiable(Op);
}

void Model::warn(const Remark &Warning) const {
  Shared.Diagnostics.warn(Warning);
}

static OwningOpRef<ModuleOp> buildModule(Compilation &Shared,
                                         std::optional<int64_t> MicroBatch,
                                         bool NormsByPart,
                                         function_ref<void(Model &)> Assemble) {
  Span Start = Shared.Source.start();
  OwningOpRef<ModuleOp> Module = ModuleOp::create(
      Shared.locate(Start), llvm::sys::path::stem(Start.File->name()));
  Model Declared(Shared, *Module,
                 declareHost(Shared, *Module, MicroBatch, NormsByPart));
  refuseCredentials(*Module);
  Assemble(Declared);
  // Last, so that a model can be drafted and checked before it has data.
  if (!Shared.Source.section(ast::Section::Kind::TrainData))
    fail(Start, "there is no 'data train' block to read the inputs");
  return Module;
}

OwningOpRef<ModuleOp> elaborate(MLIRContext &Context, Snapshot &Source,
                                std::optional<int64_t> MicroBatch,
                                raw_ostream &Diagnostics, Differentiator Derive,
                                function_ref<void(Model &)> Assemble) {
  Context.loadDialect<nn::NNDialect, exec::ExecDialect>();
  OwningOpRef<ModuleOp> Module;
  // A stack of its own makes the limits on depth hold whatever the caller's is.
  llvm::thread(std::optional(limits::StackBytes), [&] {
    Program Parsed;
    Reporter Out(Diagnostics);
    try {
      bool IsStored = !Source.Files.empty();
      Parsed.load(Source.Path, IsStored ? &Source.Files : nullptr);
      for (const auto &[Name, Value] : Source.Definitions)
        Parsed.define(Name, Value);
      if (!IsStored) {
        Source.Path = Parsed.start().File->name();
        Source.Files = Parsed.texts();
      }
      Compilation Shared(Context, Parsed, Out, Source.Used);
      Shared.Derive = Parsed.calls("grad") ? Derive : nullptr;
      Module = buildModule(Shared, MicroBatch, Source.NormsByPart, Assemble);
    } catch (const ModelError &Failure) {
      Out.report(Failure);
    }
  }).join();
  return Module;
}

} // namespace ingot::frontend
