/// \file
/// Calls of functions, built-ins and optimizers.

#include "frontend/builtins/Builtin.h"
#include "frontend/elaborate/Elaborator.h"
#include "frontend/syntax/Limits.h"
#include "frontend/syntax/Parser.h"
#include "frontend/values/Printing.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace ingot::frontend {

/// The weight and the gradient, which the step passes to an optimizer.
constexpr size_t SuppliedArguments = 2;

/// Runs \p Body, and has any error in it mention the call.
template <typename BodyT>
static auto withinCall(const ast::Function &Callee, Span Where, BodyT Body) {
  try {
    return Body();
  } catch (ModelError &Failure) {
    Failure.Calls.push_back({Where, Callee.Name.text().str()});
    throw;
  }
}

[[noreturn]] static void failMissing(StringRef Callee, StringRef Parameter,
                                     Span Where) {
  fail(Where, "'{0}' needs the argument '{1}'", Callee, Parameter);
}

std::vector<std::optional<Argument>>
Elaborator::match(StringRef Callee, ArrayRef<StringRef> Parameters,
                  const Arguments &Given) {
  if (Given.Positional.size() > Parameters.size())
    fail(Given.Positional[Parameters.size()].Where,
         "too many arguments for {0}({1})", Callee,
         llvm::join(Parameters, ", "));
  std::vector<std::optional<Argument>> Matched(Given.Positional.begin(),
                                               Given.Positional.end());
  Matched.resize(Parameters.size());
  for (const auto &[Keyword, Value] : Given.Named) {
    const auto *Parameter = llvm::find(Parameters, Keyword.text());
    if (Parameter == Parameters.end()) {
      SmallVector<StringRef> Known(Parameters);
      llvm::append_range(Known, CallKeywords);
      Known.push_back("training");
      fail(Keyword, "{0}({1}) has no argument '{2}'{3}", Callee,
           llvm::join(Parameters, ", "), Keyword.text(),
           suggest(Keyword.text(), Known));
    }
    std::optional<Argument> &Place = Matched[Parameter - Parameters.begin()];
    if (Place)
      failRepeated(Keyword, "the argument '" + Keyword.text() + "'",
                   Place->Where);
    Place = Value;
  }
  for (auto [Value, Name] : llvm::zip(Matched, Parameters))
    if (Value)
      Value->Name = Name;
  return Matched;
}

void Elaborator::enterScope(StringRef Callee, const Argument &Name,
                            const Argument &Reuse, Span Where) {
  if (Paths.depth() >= limits::CallDepth)
    fail(Where,
         "calls are nested more than {0} deep; does the recursion ever end?",
         limits::CallDepth);
  bool Reuses = Reuse.valueOr(false).asBool();
  if (Name.isNone()) {
    if (Reuses)
      fail(Reuse.Where,
           "'reuse' needs the 'name' of the call whose tensors it shares");
    Paths.enterUnnamed(Callee, Here);
    return;
  }
  // A `$` sets the symbols of other roles apart from paths.
  StringRef Text = Name.asString();
  if (llvm::any_of(Text, [](char C) {
        return C == '$' || (llvm::isASCII(C) && !llvm::isPrint(C));
      }))
    fail(Name.Where, "a name cannot hold '$' or a control character");
  checkPath(Paths.qualify(Text), Name.Where);
  Paths.enterNamed(Text.str(), Reuses);
}

static bool isPinned(const Argument &Precision) {
  if (Precision.isNone())
    return false;
  if (!Precision.Value.is<Type>() || !Precision.asType().isF32())
    fail(Precision.Where,
         "a call's 'precision' can only be f32; set any other in the 'train' "
         "block");
  return true;
}

/// Marks the ops of \p Graph after \p Before, which is null for all.
static void pinAfter(Block &Graph, Operation *Before) {
  for (Operation *Op = Graph.empty() ? nullptr : &Graph.back(); Op != Before;
       Op = Op->getPrevNode())
    Op->walk([](Operation *Each) {
      Each->setAttr(nn::PinnedAttribute, UnitAttr::get(Each->getContext()));
    });
}

static bool takesTraining(const ast::Function &Callee) {
  return llvm::any_of(Callee.Parameters, [](const ast::Parameter &Each) {
    return Each.Name.text() == "training";
  });
}

Object Elaborator::evaluate(const ast::Call &Node, Span Where) {
  const auto *Named = std::get_if<ast::Name>(&Node.Callee->Node);
  Argument Callee =
      Named ? Argument(lookUpCallee(Named->Text, Node.Callee->Where),
                       Node.Callee->Where)
            : evaluate(*Node.Callee);
  const auto *Function = Callee.Value.pointer<ast::Function>();
  const auto *Native = Callee.Value.pointer<Builtin>();
  if (!Function && !Native)
    Callee.failExpected("a function");

  Arguments Given;
  Argument Name({}, {}, "name"), Reuse({}, {}, "reuse"),
      Precision({}, {}, "precision"), Mode({}, {}, "training");
  SmallVector<Argument *> Specials{&Name, &Reuse, &Precision};
  if (!Function || !takesTraining(*Function))
    Specials.push_back(&Mode);
  for (const auto &[Keyword, Expression] : Node.Arguments) {
    Argument Value = evaluate(*Expression);
    if (!Keyword) {
      Given.Positional.push_back(std::move(Value));
    } else if (auto *Match = std::ranges::find(Specials, Keyword->text(),
                                               &Argument::Name);
               Match != Specials.end()) {
      Argument &Special = **Match;
      if (Special.Where.File)
        failRepeated(*Keyword, "the argument '" + Special.Name + "'",
                     Special.Where);
      Special = {Value.Value, Value.Where, Special.Name};
    } else {
      Given.Named.emplace_back(*Keyword, std::move(Value));
    }
  }

  SaveAndRestore<Site> InCall(Here, llvm::hash_combine(Here, &Node));
  enterScope(Function ? Function->Name.text() : Native->Name, Name, Reuse,
             Where);
  bool Pinned = isPinned(Precision);
  SaveAndRestore InMode(InTraining, Mode.valueOr(InTraining).asBool());
  Block &Graph = *B.getInsertionBlock();
  Operation *Before = Graph.empty() ? nullptr : &Graph.back();
  Object Result = Function ? callFunction(*Function, Given, Where)
                           : callBuiltin(*Native, Given, Where);
  if (Pinned)
    pinAfter(Graph, Before);
  Paths.leave();
  return Result;
}

Object Elaborator::callBuiltin(const Builtin &Callee, const Arguments &Given,
                               Span Where) {
  BuiltinCall Call{*this, B, Callee.Name, Where, {}};
  Arguments Own = Given;
  if (Callee.TakesRest && Own.Positional.size() > Callee.Required) {
    Call.Rest.assign(Own.Positional.begin() + Callee.Required,
                     Own.Positional.end());
    Own.Positional.erase(Own.Positional.begin() + Callee.Required,
                         Own.Positional.end());
  }
  std::vector<CallTrace::Operand> &Changed = Call.Traced;
  for (auto [I, Value] :
       llvm::enumerate(match(Callee.Name, Callee.Parameters, Own))) {
    StringRef Parameter = Callee.Parameters[I];
    if (!Value && I < Callee.Required)
      failMissing(Callee.Name, Parameter, Where);
    Object Default = Callee.getDefault(Parameter);
    const Argument &Passed = Call.Arguments.emplace_back(
        Value.value_or(Argument({}, Where, Parameter)).valueOr(Default));
    // Only a few defaults are not none, and no list is hashed in vain.
    if (traces(Where) && !Passed.isNone() &&
        (Default.isNone() || Trace->hash(Passed.Value) != Trace->hash(Default)))
      Changed.emplace_back(Parameter, Passed.Value);
  }
  Effects Before = effects();
  Object Result = Callee.Run(Call);
  return traces(Where) && !Callee.IsHint
             ? traceCall(Result, Callee.Name, Changed, Before)
             : Result;
}

Argument Elaborator::call(const Argument &Function, ArrayRef<Argument> Passed) {
  const auto *Written = Function.Value.pointer<ast::Function>();
  const auto *Native = Function.Value.pointer<Builtin>();
  if (!Written && !Native)
    Function.failExpected("a function");
  Arguments Given{Passed.vec(), {}};
  return {Written ? callFunction(*Written, Given, Function.Where)
                  : callBuiltin(*Native, Given, Function.Where),
          Function.Where};
}

/// A call of an optimizer only binds its arguments.
Object Elaborator::callFunction(const ast::Function &Callee,
                                const Arguments &Given, Span Where) {
  ArrayRef Parameters =
      ArrayRef(Callee.Parameters)
          .drop_front(Callee.isOptimizer() ? SuppliedArguments : 0);
  auto Names = llvm::map_to_vector(
      Parameters, [](const ast::Parameter &P) { return P.Name.text(); });
  spend(std::ssize(Names), Where);

  // A default sees the parameters before it.
  Frame Defaults{&Callee, {}, {}};
  SaveAndRestore InFrame(Current, &Defaults);
  std::vector<Argument> Values;
  bool IsOpaque = traces(Where) && Callee.Name.File->isLibrary();
  std::vector<CallTrace::Operand> Changed;
  for (auto [Parameter, Value] :
       llvm::zip(Parameters, match(Callee.Name.text(), Names, Given))) {
    const ast::Expr *Default = Parameter.Default;
    if (!Value && !Default)
      failMissing(Callee.Name.text(), Parameter.Name.text(), Where);
    if (IsOpaque && Value && !isDefault(Value->Value, Default))
      Changed.emplace_back(Parameter.Name.text(), Value->Value);
    Values.push_back(Value ? *Value : withinCall(Callee, Where, [&] {
      return evaluate(*Default);
    }));
    Values.back().Name = Parameter.Name.text();
    Defaults.Locals[Parameter.Name.text()] = {Values.back().Value};
  }
  if (Callee.isOptimizer())
    return &Optimizers.emplace_back(
        Optimizer{&Callee, Where, std::move(Values),
                  IsOpaque ? Trace->add(Callee.Name.text(), Changed) : 0});
  Effects Before = effects();
  Object Result = runFunction(Callee, Values, Where).Value;
  if (const ast::Function *Rule = Shared.Source.gradientOf(Callee)) {
    if (Declarations != Before.Declarations)
      fail(Where,
           "'{0}' has a 'gradient', so it must take its parameters as "
           "arguments and declare none",
           Callee.Name.text());
    return attachGradient(*Rule, Values, Result, Where);
  }
  if (!IsOpaque)
    return Result;
  if (!InTraining)
    llvm::erase_if(Changed,
                   [](const auto &Each) { return Each.first == "dropout"; });
  // Outside training dropout does nothing, whatever its arguments.
  if (!Training && takesTraining(Callee) && Result.tensor() &&
      Result.tensor() == Values.front().Value.tensor())
    return Values.front().Value;
  if (InTraining != Training && takesTraining(Callee) &&
      !llvm::is_contained(llvm::make_first_range(Changed), "training"))
    Changed.emplace_back("training", InTraining);
  return traceCall(Result, Callee.Name.text(), Changed, Before);
}

Argument Elaborator::runFunction(const ast::Function &Callee,
                                 ArrayRef<Argument> Values, Span Where) {
  Frame Body{&Callee, {}, {}};
  for (auto [Parameter, Value] : llvm::zip_equal(Callee.Parameters, Values))
    Body.Locals[Parameter.Name.text()] = {Value.Value};
  SaveAndRestore InFrame(Current, &Body);
  withinCall(Callee, Where, [&] { run(Callee.Body); });
  return Body.Result.value_or(Argument({}, Callee.Name));
}

Object Elaborator::runOptimizer(const Optimizer &Chosen,
                                const Persistent &Parameter, Value Weight,
                                Value Gradient, function_ref<Value()> Used) {
  SaveAndRestore OfParameter(UsedRows, Used);
  SaveAndRestore InOptimizer(Goal, Purpose::Optimizer);
  SaveAndRestore<Site> ForParameter(Here, llvm::hash_value(&Parameter));
  auto Blamed = blame(Chosen.Where);
  std::vector<Argument> Values = {
      {traceSource(Weight, "weight"), Chosen.Where},
      {traceSource(Gradient, "gradient"), Chosen.Where}};
  llvm::append_range(Values, Chosen.Arguments);

  Paths.enterNamed(Parameter.Path, /*Reuse=*/false);
  Argument Next = runFunction(*Chosen.Rule, Values, Chosen.Where);
  Object Result = withinCall(*Chosen.Rule, Chosen.Where, [&] {
    Value Tensor = Next.Value.tensor();
    if (!Tensor || nn::shapeOf(Tensor) != nn::shapeOf(Weight))
      fail(Next.Where,
           "the optimizer must return the next value of '{0}', {1}, but "
           "returns {2}",
           Parameter.Path, print(Weight), describe(Next.Value));
    return Value(B.convert(Tensor, nn::elementOf(Weight)));
  });
  Result.From = Next.Value.From;
  Paths.leave();
  return Result;
}

} // namespace ingot::frontend
