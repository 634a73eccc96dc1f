/// \file
/// Finds what a name stands for: a local, then a declaration of the user's,
/// then one of the library's, then a built-in.

#include "runtime/abi/Names.h"
#include "frontend/builtins/Builtin.h"
#include "frontend/elaborate/Elaborator.h"
#include "frontend/syntax/Parser.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

/// The namespaces that code at \p Where sees, nearest first.
static SmallVector<const Namespace *, 2> getVisible(const Program &Source,
                                                    Span Where) {
  if (Where.File->isLibrary())
    return {&Source.library()};
  return {&Source.user(), &Source.library()};
}

const ast::Global *Elaborator::findGlobal(StringRef Name, Span Where) const {
  for (const Namespace *Names : getVisible(Shared.Source, Where))
    if (const auto *Entry = Names->Values.find(Name);
        Entry != Names->Values.end())
      return &Entry->second;
  return nullptr;
}

std::optional<Object> Elaborator::findFunction(StringRef Name,
                                               Span Where) const {
  for (const Namespace *Names : getVisible(Shared.Source, Where))
    if (const auto *Entry = Names->Functions.find(Name);
        Entry != Names->Functions.end())
      return &Entry->second;
  if (const Builtin *Function = findBuiltin(Name))
    return Function;
  return std::nullopt;
}

Argument Elaborator::evaluateGlobal(const ast::Global &Global) {
  auto [Entry, IsNew] = Globals.try_emplace(&Global);
  std::optional<Argument> &Known = Entry->second;
  if (Known)
    return *Known;
  if (!IsNew)
    fail(UserWhere, "'{0}' is defined in terms of itself", Global.Name.text());
  Known = evaluateFor(Purpose::Constant, *Global.Value);
  return *Known;
}

RankedTensorType Elaborator::getInputType(const ast::Global &Input,
                                          int64_t Rows) {
  Argument Sample = evaluateGlobal(Input);
  nn::Shape Sizes = Sample.asShape();
  Sizes.insert(Sizes.begin(), Rows);
  checkShape(Sizes, Sample.Where);
  Type Element = getElementType(Shared.Context, Input.Element.text());
  if (Input.Varies && nn::bytesOf(Element) == 1)
    fail(Input.Element,
         "an input whose length varies needs a wider type, such as i32");
  if (Input.Varies && !llvm::isInt<32>(Sizes[1]))
    fail(Sample.Where, "a length that varies must be below 2 ** 31");
  return RankedTensorType::get(Sizes, Element);
}

/// Puts zeros for what the reader has marked as padding, and notes the lengths.
Value Elaborator::clearPadding(Value Given) {
  nn::Shape Sizes(nn::shapeOf(Given)), Leading(Sizes.size(), 1);
  Type Element = nn::elementOf(Given), I32 = B.getI32Type();
  Value Firsts = B.reshape(
      Given, {Sizes[0], Sizes[1], nn::countOf(Given) / (Sizes[0] * Sizes[1])});
  Firsts = B.reshape(B.slice(Firsts, 2, 0, 1), {Sizes[0], Sizes[1]});
  Value IsReal =
      Element.isInteger()
          ? B.compare(nn::Predicate::Ne, Firsts, nn::getPadding(Element))
          : B.compare(nn::Predicate::Eq, Firsts, Firsts);
  Value Length = B.reduce(nn::Reduction::Sum, B.convert(IsReal, I32), 1);
  std::copy_n(Sizes.begin(), 2, Leading.begin());
  Value IsWithin = B.compare(nn::Predicate::Lt, B.iota(Sizes[1], I32),
                             B.unsqueeze(Length, 1));
  Value Cleared = B.select(B.reshape(IsWithin, Leading), Given, 0.0);
  Lengths[Cleared] = B.convert(Length, B.getI64Type());
  return Cleared;
}

Object Elaborator::useInput(const ast::Global &Input, Span Where) {
  requirePurpose({Purpose::Model}, "the input '" + Input.Name.text() + "'",
                 Where);
  Value &Known = Inputs[&Input];
  if (!Known) {
    RankedTensorType Type = getInputType(Input, Batch.rows());
    Known = read(nn::Role::Input, Input.Name.text(), Type.getElementType(),
                 Type.getShape());
    Batch.assume(Known, nn::countOf(Type.getShape().drop_front()));
    if (Input.Varies)
      Known = clearPadding(Known);
  }
  if (!Trace)
    return Known;
  ArrayRef<int64_t> Sample = nn::shapeOf(Known).drop_front();
  SmallVector<CallTrace::Operand> Facts = {
      {"shape", makeList({Sample.begin(), Sample.end()}, Where)}};
  if (Input.Varies)
    Facts.emplace_back("varies", true);
  // Weights serve inputs of any name and type, but a run goes on with its own.
  if (Training)
    Facts.append({{"name", makeText(Input.Name.text().str(), Where)},
                  {"type", nn::elementOf(Known)}});
  return traceSource(Known, "input", Facts);
}

Object Elaborator::useGlobal(const ast::Global &Global, Span Where) {
  if (Global.Is == ast::Global::Kind::Input)
    return useInput(Global, Where);
  Object Declared = evaluateGlobal(Global).Value;
  if (Global.Is == ast::Global::Kind::Constant)
    return Declared;
  if (Declared.is<Text>())
    return makeText(("{" + Global.Name.text() + "}").str(), Where,
                    /*IsTemplate=*/true);
  return traceSource(read(nn::Role::Option, Global.Name.text(), B.getF32Type()),
                     ("option " + Global.Name.text()).str());
}

std::optional<Object> Elaborator::findValue(StringRef Name, Span Where) {
  if (Name == "training" && Current->HoldsState)
    return false;
  if (auto Local = Current->Locals.find(Name); Local != Current->Locals.end()) {
    const Slot *State = Local->second.State;
    if (!State)
      return Local->second.Value;
    Object Now = State->Current;
    Now.From = State->From;
    return Now;
  }
  if (const ast::Global *Global = findGlobal(Name, Where))
    return useGlobal(*Global, Where);
  if (llvm::is_contained(ElementTypeNames, Name))
    return getElementType(Shared.Context, Name);
  if (Name == "training") {
    requirePurpose({Purpose::Model}, "'training'", Where);
    return InTraining;
  }
  if (Name == "step" || Name == "steps") {
    requirePurpose({Purpose::Model, Purpose::Setting, Purpose::Optimizer},
                   "'" + Name + "'", Where);
    return traceSource(Name == "step" ? read(nn::Role::Optimizer,
                                             abi::StepCounter, B.getI64Type())
                                      : readControl(abi::control::Steps),
                       Name);
  }
  if (Name == "batch" && Goal == Purpose::Setting && !Current->Callee &&
      Shared.Split.Rows != 0)
    return Shared.Split.batch();
  return std::nullopt;
}

Object Elaborator::lookUpValue(StringRef Name, Span Where) {
  if (std::optional<Object> Value = findValue(Name, Where))
    return *Value;
  if (std::optional<Object> Function = findFunction(Name, Where))
    return *Function;
  failUnknown(Name, Where, /*IsCalled=*/false);
}

/// A value hides a function only if it is one.
Object Elaborator::lookUpCallee(StringRef Name, Span Where) {
  auto Local = Current->Locals.find(Name);
  if (Local != Current->Locals.end() && Local->second.Value.isCallable())
    return Local->second.Value;
  const ast::Global *Global = findGlobal(Name, Where);
  auto Known = Globals.find(Global);
  bool IsInProgress = Known != Globals.end() && !Known->second;
  if (Global && Global->Is == ast::Global::Kind::Constant && !IsInProgress)
    if (Object Value = evaluateGlobal(*Global).Value; Value.isCallable())
      return Value;
  if (std::optional<Object> Function = findFunction(Name, Where))
    return *Function;
  if (std::optional<Object> Value = findValue(Name, Where))
    return *Value;
  failUnknown(Name, Where, /*IsCalled=*/true);
}

void Elaborator::failUnknown(StringRef Name, Span Where, bool IsCalled) const {
  SmallVector<StringRef> Known;
  for (const auto &[Local, Bound] : Current->Locals)
    if (!IsCalled || Bound.Value.isCallable())
      Known.push_back(Local);
  if (!IsCalled) {
    for (const Namespace *Names : getVisible(Shared.Source, Where))
      llvm::append_range(Known, Names->Values.keys());
    llvm::append_range(Known, RunValueNames);
    llvm::append_range(Known, ElementTypeNames);
    Known.append({"true", "false"});
  }
  for (const Namespace *Names : getVisible(Shared.Source, Where))
    llvm::append_range(Known, Names->Functions.keys());
  llvm::append_range(Known, getBuiltinNames());
  fail(Where, "unknown {0} '{1}'{2}", IsCalled ? "function" : "name", Name,
       suggest(Name, Known));
}

} // namespace ingot::frontend
