#include "frontend/recipe/Host.h"

#include "dialects/exec/Ops.h"
#include "frontend/recipe/Data.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

using GlobalKind = ast::Global::Kind;
using SectionKind = ast::Section::Kind;

static void checkSections(const Program &Source) {
  if (!Source.section(SectionKind::Model))
    fail(Source.start(), "there is no 'model' block");
  if (!Source.section(SectionKind::Train))
    fail(Source.start(), "there is no 'train' block");
  if (Source.globals(GlobalKind::Input).empty())
    fail(Source.start(), "the model has no 'input'");
}

static void declareOption(OpBuilder &B, const Compilation &Shared,
                          Elaborator &E, const ast::Global &Option) {
  Argument Default = E.evaluateGlobal(Option);
  Location Loc = Shared.locate(Option.Name);
  StringAttr Name = B.getStringAttr(Option.Name.text());
  if (Default.Value.is<Text>()) {
    exec::OptionOp::create(B, Loc, Name, B.getStringAttr(Default.asString()));
    return;
  }
  if (!Default.Value.isNumber() || Default.Value.is<bool>())
    fail(Default.Where,
         "an option's default is a number or a string known at compile time, "
         "but this is {0}",
         describe(Default.Value));
  exec::OptionOp::create(B, Loc, Name, B.getF64FloatAttr(Default.asNumber()));
  nn::declareGlobal(B, Loc, nn::Role::Option, Name,
                    RankedTensorType::get({}, B.getF32Type()));
}

Tuning declareHost(Compilation &Shared, ModuleOp Module,
                   std::optional<int64_t> MicroBatch, bool NormsByPart) {
  const Program &Source = Shared.Source;
  checkSections(Source);
  auto B = OpBuilder::atBlockEnd(Module.getBody());
  // Takes the tensors that declarations make, which serve only to check them.
  Block Scratch;
  Elaborator E(Shared, Scratch);
  for (const ast::Global *Constant : Source.globals(GlobalKind::Constant))
    E.evaluateGlobal(*Constant);
  for (const ast::Global *Option : Source.globals(GlobalKind::Option))
    declareOption(B, Shared, E, *Option);

  Settings Train(Source, E);
  int64_t Batch = Train.readBatch();
  // Other settings may use `batch`.
  Shared.Split = {1, Batch, Batch};
  auto [Steps, Epochs] = Train.readLength();
  Tuning Chosen = readTuning(Train, Batch, MicroBatch);
  Shared.Split = Chosen.Split;
  Shared.NormGroup = Train.readNormGroup(Batch);
  // Release 0.1 split a batch norm only into equal parts.
  if (NormsByPart && Chosen.Split.Rows % Chosen.Split.MicroBatch == 0)
    Shared.NormGroup = Chosen.Split.MicroBatch;

  for (const ast::Global *Input : Source.globals(GlobalKind::Input)) {
    checkInputName(Input->Name);
    nn::declareGlobal(B, Shared.locate(Input->Name), nn::Role::Input,
                      Input->Name.text(),
                      E.getInputType(*Input, Chosen.Split.Rows));
    if (Input->Varies)
      exec::VaryingOp::create(B, Shared.locate(Input->Name),
                              Input->Name.text());
  }
  auto [Shuffle, Holdout] = declareData(B, Shared, E);

  exec::RecipeOp::create(
      B, Shared.locate(Source.section(SectionKind::Train)->Where),
      B.getI64IntegerAttr(Batch), Steps ? B.getI64IntegerAttr(*Steps) : nullptr,
      Epochs ? B.getF64FloatAttr(*Epochs) : nullptr, B.getBoolAttr(Shuffle),
      Holdout);
  return Chosen;
}

} // namespace ingot::frontend
