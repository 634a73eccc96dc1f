#include "frontend/builtins/Requirements.h"

#include "frontend/builtins/Operators.h"
#include "frontend/values/Printing.h"
#include "runtime/abi/Names.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

/// What a formula calls the global \p Symbol, or else empty.
static std::string nameGlobal(StringRef Symbol) {
  if (Symbol == GlobalOp::getSymbolFor(Role::Optimizer, abi::StepCounter))
    return "step";
  if (Symbol == GlobalOp::getSymbolFor(Role::Control, abi::control::Steps))
    return "steps";
  return Symbol.consume_front(GlobalOp::getSymbolFor(Role::Option, ""))
             ? "$" + Symbol.str()
             : "";
}

/// The words that follow the operands of \p Op, each after a space, if the host
/// can compute it.
static std::optional<std::string> printOp(Operation *Op) {
  Value Result = Op->getResult(0);
  if (std::optional<double> Number = getConstant(Result))
    return " " + print(*Number);
  if (auto Read = dyn_cast<ReadOp>(Op)) {
    std::string Name = nameGlobal(Read.getGlobal());
    return Name.empty() ? std::nullopt : std::optional(" " + Name);
  }
  if (auto Test = dyn_cast<CompareOp>(Op))
    return " " + stringifyPredicate(Test.getPredicate()).str();
  if (isa<CastOp>(Op) && elementOf(Result).isInteger())
    return elementOf(Result).isInteger(1) ? " 0 ne" : " trunc";
  if (isa<CastOp, DetachOp, BarrierOp, ReshapeOp, BroadcastOp>(Op))
    return "";
  if (Op->hasTrait<OpTrait::Elementwise>())
    return " " + Op->getName().stripDialect().str();
  return std::nullopt;
}

/// The formula of program.proto for every element of \p V, if there is one.
static std::optional<std::string> findFormula(Value V) {
  // A value is printed again for each use, so the text may grow exponentially.
  constexpr size_t MostOps = 4096;
  SmallVector<std::string> Backwards;
  for (SmallVector<Value> Left{V}; !Left.empty();) {
    Operation *Op = Left.pop_back_val().getDefiningOp();
    std::optional<std::string> Words = Op ? printOp(Op) : std::nullopt;
    if (!Words || Backwards.size() == MostOps)
      return std::nullopt;
    Backwards.push_back(std::move(*Words));
    llvm::append_range(Left, Op->getOperands());
  }
  return llvm::join(llvm::reverse(Backwards), "").substr(1);
}

void require(Environment &E, const Argument &Holds, ArrayRef<Object> Message) {
  Value Late = Holds.Value.tensor();
  std::optional<std::string> Condition = Late ? findFormula(Late) : "";
  if (!Condition || (!Late && Holds.asBool()))
    return;
  std::vector<std::string> Parts(1);
  for (const Object &Part : Message) {
    if (std::optional<std::string> Formula =
            Late && Part.tensor() ? findFormula(Part.tensor()) : std::nullopt)
      Parts.insert(Parts.end(), {*Formula, ""});
    else
      Parts.back() +=
          Part.is<Text>() ? Holds.with(Part).asString() : describe(Part);
  }
  if (!Late)
    throw ModelError(Holds.Where, Parts.front());
  E.registry().Requirements.insert({{*Condition, Parts}, Late.getLoc()});
}

void requireRange(Environment &E, const Argument &Given,
                  ArrayRef<std::pair<ast::Operator, double>> Limits,
                  StringRef Expected) {
  if (!Given.Value.tensor())
    Given.asNumber();
  Object Start = E.makeText(
      llvm::formatv("'{0}' must be {1}, but is ", Given.Name, Expected),
      Given.Where);
  for (auto [Comparison, Limit] : Limits) {
    Object Holds =
        applyBinary(E, Comparison, Given, Given.with(Limit), Given.Where);
    require(E, Given.with(Holds), {Start, Given.Value});
  }
}

} // namespace ingot::frontend
