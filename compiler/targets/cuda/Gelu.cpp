#include "compiler/targets/cuda/Gelu.h"

#include "dialects/nn/Builder.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

/// No product in the formula nests deeper.
static constexpr unsigned MostNesting = 3;

namespace {

class Matcher {
public:
  explicit Matcher(Value Input) : Input(Input) {}

  bool matches(Value Result) {
    SmallVector<Value> Gate = factorsOf(Result, 0.5, /*Inputs=*/1);
    if (Gate.size() != 1)
      return false;
    Value Curve =
        otherTerm(Gate.front(), [](Value V) { return getConstant(V) == 1.0; });
    auto Tanh = Curve ? Curve.getDefiningOp<TanhOp>() : nullptr;
    if (!Tanh)
      return false;
    Ops.insert(Tanh);
    SmallVector<Value> Sum =
        factorsOf(Tanh.getInput(), GeluSlope, /*Inputs=*/0);
    if (Sum.size() != 1)
      return false;
    Value Cube = otherTerm(Sum.front(), [&](Value V) { return V == Input; });
    return Cube && factorsOf(Cube, GeluCubic, /*Inputs=*/3).empty();
  }

  /// Whether only \p Result is seen from outside the matched ops.
  bool isSealed(Value Result) const {
    auto StaysInside = [&](Value V) {
      return llvm::all_of(V.getUsers(),
                          [&](Operation *User) { return Ops.contains(User); });
    };
    return StaysInside(Input) && llvm::all_of(Ops, [&](Operation *Op) {
             return Op->getResult(0) == Result || StaysInside(Op->getResult(0));
           });
  }

private:
  void flatten(Value V, unsigned Depth, double &Constant,
               SmallVectorImpl<Value> &Factors) {
    auto Product = V.getDefiningOp<MulOp>();
    if (std::optional<double> Known = getConstant(V)) {
      Constant *= *Known;
    } else if (!Product || V == Input || Depth == MostNesting) {
      Factors.push_back(V);
    } else {
      Ops.insert(Product);
      for (Value Operand : Product->getOperands())
        flatten(Operand, Depth + 1, Constant, Factors);
    }
  }

  /// If \p V is \p Expected times so many of the input times others, the
  /// others; if not, two nulls, which match nothing.
  SmallVector<Value> factorsOf(Value V, double Expected, int64_t Inputs) {
    constexpr double Rounding = 2e-7;
    double Constant = 1;
    SmallVector<Value> Factors;
    flatten(V, 0, Constant, Factors);
    if (std::abs(Constant / Expected - 1) < Rounding &&
        llvm::count(Factors, Input) == Inputs) {
      llvm::erase(Factors, Input);
      return Factors;
    }
    return {Value(), Value()};
  }

  /// The other term of \p V, if it is a sum with one that \p IsKnown.
  Value otherTerm(Value V, function_ref<bool(Value)> IsKnown) {
    auto Sum = V.getDefiningOp<AddOp>();
    if (!Sum)
      return {};
    Ops.insert(Sum);
    if (IsKnown(Sum.getLhs()))
      return Sum.getRhs();
    return IsKnown(Sum.getRhs()) ? Sum.getLhs() : Value();
  }

  Value Input;
  llvm::SetVector<Operation *> Ops;
};

} // namespace

std::optional<GeluMatch> ingot::findGeluOf(Value Input) {
  // The input is a factor of the result, one or two products down.
  SmallVector<Operation *> Candidates(Input.getUsers());
  for (Operation *User : Input.getUsers())
    llvm::append_range(Candidates, User->getUsers());
  for (Operation *Candidate :
       llvm::make_filter_range(Candidates, llvm::IsaPred<MulOp>)) {
    Value Result = Candidate->getResult(0);
    if (Matcher Formula(Input); Formula.matches(Result))
      return GeluMatch{Result, !Formula.isSealed(Result)};
  }
  return std::nullopt;
}
