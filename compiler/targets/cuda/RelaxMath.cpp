/// \file
/// Marks the ops that may use the hardware's approximations, since all that
/// follows from them is rounded to 16 bits. It decides on the graph, so a value
/// has the same bits in every kernel that computes it.

#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_RELAXMATHPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("relax-math");

namespace {
/// How much error a value can take, from the least to the most.
enum class Slack : uint8_t {
  None,
  /// A few last places of f32.
  Fine,
  /// 2^-11 of itself. That is an eighth of a rounding to bf16, if no sum on the
  /// way there can cancel.
  Coarse,
};

using Slacks = DenseMap<Value, Slack>;
} // namespace

static Slack findSlack(Operation *User, const Slacks &Known) {
  if (User->getNumResults() != 1 ||
      isa<FloorOp, SignOp, FloorDivOp, ModOp>(User))
    return Slack::None;
  Slack After = Known.lookup(User->getResult(0));
  if (isa<MulOp, DivOp, NegOp, CastOp, SelectOp, ReshapeOp, BroadcastOp,
          TransposeOp, SliceOp, ConcatOp>(User))
    return After;
  return isa<Inlinable, ReduceOp>(User) ? std::min(After, Slack::Fine)
                                        : Slack::None;
}

static Slacks findSlacks(Block &Entry) {
  Slacks Known;
  for (Operation &Op : llvm::reverse(Entry)) {
    if (Op.getNumResults() != 1 || !isa<FloatType>(elementOf(Op.getResult(0))))
      continue;
    Type Element = elementOf(Op.getResult(0));
    Slack Least = Element.isF16() ? Slack::Fine : Slack::Coarse;
    if (Element.isF32())
      for (Operation *User : Op.getUsers())
        Least = std::min(Least, findSlack(User, Known));
    if (Least != Slack::None)
      Known[Op.getResult(0)] = Least;
  }
  return Known;
}

static Expr mark(Expr Result) {
  Result.getDefiningOp()->setAttr(ApproximateAttribute,
                                  Result.builder().getUnitAttr());
  return Result;
}

/// \p V times \p Factor, which joins a constant factor that \p V has.
static Value scale(nn::Builder &B, Value V, double Factor) {
  if (auto Product = V.getDefiningOp<MulOp>())
    for (unsigned Side : {0, 1})
      if (std::optional<double> Own = getConstant(Product->getOperand(Side)))
        return B(Product->getOperand(1 - Side)) * (*Own * Factor);
  return B(V) * Factor;
}

static bool addsOne(Operation *Op) {
  return isa<AddOp>(Op) && llvm::any_of(Op->getOperands(), [](Value V) {
           return getConstant(V) == 1.0;
         });
}

static bool isSquareTakenFromOne(Operation *Op) {
  return isa<MulOp>(Op) && Op->getOperand(0) == Op->getOperand(1) &&
         llvm::all_of(Op->getUsers(), [](Operation *User) {
           return isa<SubOp>(User) && getConstant(User->getOperand(0)) == 1.0;
         });
}

/// With s = sigmoid(2x), 1 + tanh(x) is 2s and 1 - tanh(x)^2 is 4s(1 - s). Both
/// would cancel what digits the hardware's `tanh` has.
static bool replaceBySigmoid(TanhOp Op) {
  llvm::SetVector<Operation *> Users(llvm::from_range, Op->getUsers());
  if (!elementOf(Op).isF32() || !llvm::all_of(Users, [](Operation *User) {
        return addsOne(User) || isSquareTakenFromOne(User);
      }))
    return false;
  nn::Builder B(Op.getLoc(), Op.getOperation());
  Expr Gate = mark(apply<SigmoidOp>(B(scale(B, Op.getInput(), 2))));
  for (Operation *User : Users) {
    for (OpOperand *Use :
         llvm::to_vector(llvm::make_pointer_range(User->getUses()))) {
      Operation *Next = Use->getOwner();
      B.setInsertionPoint(Next);
      B.setLoc(Next->getLoc());
      if (!addsOne(User)) {
        Next->getResult(0).replaceAllUsesWith(Gate * (1.0 - Gate) * 4.0);
      } else if (isa<MulOp>(Next) && !llvm::all_equal(Next->getOperands())) {
        // The 2 cancels the half of a GELU.
        OpOperand &Other = Next->getOpOperand(1 - Use->getOperandNumber());
        Use->set(Gate);
        Other.set(scale(B, Other.get(), 2));
      } else {
        Use->set(Gate * 2.0);
      }
    }
  }
  return true;
}

static bool relax(Operation *Op, Slack Allowed) {
  nn::Builder B(Op->getLoc(), Op);
  if (auto Tanh = dyn_cast<TanhOp>(Op); Tanh && replaceBySigmoid(Tanh))
    return true;
  if (auto Quotient = dyn_cast<DivOp>(Op)) {
    auto Root = Quotient.getRhs().getDefiningOp<SqrtOp>();
    if (Root && elementOf(Root).isF32()) {
      Expr Inverse = mark(B.binary<PowOp>(Root.getInput(), -0.5));
      Quotient.replaceAllUsesWith(Value(Inverse * Quotient.getLhs()));
      return true;
    }
  }
  if (!isa<ExpOp, SigmoidOp, DivOp>(Op) &&
      !(isa<ErfOp>(Op) && llvm::all_of(Op->getUsers(), addsOne)) &&
      !(isa<TanhOp>(Op) && Allowed == Slack::Coarse))
    return false;
  mark(B(Op->getResult(0)));
  return true;
}

namespace {
struct RelaxMath : impl::RelaxMathPassBase<RelaxMath> {
  void runOnOperation() override {
    // The approximations take such numbers for 0.
    if (auto Settings = exec::SettingsOp::of(getOperation());
        Settings && Settings.getSubnormals())
      return;
    int64_t Relaxed = 0;
    for (Block *Graph : listGraphs(getOperation())) {
      Slacks Known = findSlacks(*Graph);
      for (Operation &Op : *Graph)
        if (Op.getNumResults() == 1 && Known.contains(Op.getResult(0)) &&
            relax(&Op, Known.at(Op.getResult(0))))
          Relaxed += isInStep(Graph->getParentOp()) ? 1 : 0;
    }
    eraseDeadOps(getOperation());
    Remark.count(getOperation(), "ops", Relaxed);
  }
};
} // namespace

} // namespace ingot
