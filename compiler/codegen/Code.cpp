#include "compiler/codegen/Code.h"

#include "compiler/codegen/Dialects.h"
#include "mlir/IR/TypeUtilities.h"

#include <limits>

using namespace mlir;
using ingot::nn::Predicate;
using ingot::nn::Reduction;

namespace ingot {

static int64_t widthOf(Type T) {
  auto Vector = dyn_cast<VectorType>(T);
  return Vector ? Vector.getNumElements() : 1;
}

int64_t Reg::width() const { return widthOf(getType()); }
Type Reg::element() const { return getElementTypeOrSelf(getType()); }

static bool isUnsigned(Reg X) {
  return X.element().getIntOrFloatBitWidth() <= 8;
}

Reg RegOrNumber::like(Reg Other) const {
  if (Given)
    return Given;
  Code &C = Other.code();
  if (Other.isFloat())
    return C.constant(C.getFloatAttr(
        Other.element(), Real.value_or(static_cast<double>(Whole))));
  assert(!Real && "a fraction met an integer");
  return C.constant(C.getIntegerAttr(
      Other.element(), APInt(Other.element().getIntOrFloatBitWidth(), Whole,
                             /*isSigned=*/true, /*implicitTrunc=*/true)));
}

static std::pair<Reg, Reg> unify(Reg L, const RegOrNumber &Other) {
  Reg R = Other.like(L);
  int64_t Width = std::max(L.width(), R.width());
  return {widen(L, Width), widen(R, Width)};
}

template <typename IntOpT, typename FloatOpT = IntOpT>
static Reg arithmetic(Reg First, const RegOrNumber &Second) {
  auto [L, R] = unify(First, Second);
  return L.isFloat() ? L.code().make<FloatOpT>(L, R)
                     : L.code().make<IntOpT>(L, R);
}

Reg operator+(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::AddIOp, arith::AddFOp>(L, R);
}
Reg operator-(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::SubIOp, arith::SubFOp>(L, R);
}
Reg operator*(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::MulIOp, arith::MulFOp>(L, R);
}
Reg operator/(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::DivUIOp, arith::DivFOp>(L, R);
}
Reg operator%(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::RemUIOp, arith::RemFOp>(L, R);
}
Reg operator&(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::AndIOp>(L, R);
}
Reg operator|(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::OrIOp>(L, R);
}
Reg operator^(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::XOrIOp>(L, R);
}
Reg operator>>(Reg L, const RegOrNumber &R) {
  return arithmetic<arith::ShRUIOp>(L, R);
}

Reg compare(Reg Left, Predicate Kind, const RegOrNumber &Right) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  // In the order of nn::Predicate.
  static constexpr std::array Floats{F::OEQ, F::UNE, F::OLT,
                                     F::OLE, F::OGT, F::OGE};
  static constexpr std::array Signed{I::eq,  I::ne,  I::slt,
                                     I::sle, I::sgt, I::sge};
  static constexpr std::array Unsigned{I::eq,  I::ne,  I::ult,
                                       I::ule, I::ugt, I::uge};
  auto [L, R] = unify(Left, Right);
  auto Row = static_cast<size_t>(Kind);
  if (L.isFloat())
    return L.code().make<arith::CmpFOp>(Floats[Row], L, R);
  return L.code().make<arith::CmpIOp>((isUnsigned(L) ? Unsigned : Signed)[Row],
                                      L, R);
}

Reg choose(Reg Condition, Reg OnTrue, const RegOrNumber &OnFalse) {
  auto [L, R] = unify(
      widen(OnTrue, std::max(Condition.width(), OnTrue.width())), OnFalse);
  return L.code().make<arith::SelectOp>(widen(Condition, L.width()), L, R);
}

/// The first choice is one instruction on x86, which `maximumf` is not. It
/// takes the second operand if either is NaN.
static Reg pick(Reg L, Predicate Wins, const RegOrNumber &R) {
  Reg Winner = choose(compare(L, Wins, R), L, R);
  return L.isFloat() ? choose(compare(L, Predicate::Ne, L), L, Winner) : Winner;
}

Reg maximum(Reg L, const RegOrNumber &R) { return pick(L, Predicate::Gt, R); }
Reg minimum(Reg L, const RegOrNumber &R) { return pick(L, Predicate::Lt, R); }

Reg combine(Reduction Kind, Reg L, Reg R) {
  if (Kind == Reduction::Sum)
    return L + R;
  assert(Kind != Reduction::ExpSum && "that needs the greatest element too");
  if (Kind == Reduction::Min)
    return minimum(L, R);
  return L.isFloat() ? arithmetic<arith::MaximumFOp>(L, R) : maximum(L, R);
}

Reg exponential(Reg X) { return X.code().make<math::ExpOp>(X); }
Reg logarithm(Reg X) { return X.code().make<math::LogOp>(X); }

Reg multiplyAdd(Reg A, Reg B, Reg C) {
  return C.code().make<vector::FMAOp>(widen(A, C.width()), widen(B, C.width()),
                                      C);
}

Reg widen(Reg X, int64_t Width) {
  if (X.width() == Width)
    return X;
  assert(X.width() == 1 && "vectors of different widths met");
  return X.code().make<vector::BroadcastOp>(Code::typeOf(X.element(), Width),
                                            X);
}

Reg permute(Reg A, Reg B, ArrayRef<int64_t> Picks) {
  return A.code().make<vector::ShuffleOp>(A, B, Picks);
}

Reg extract(Reg X, int64_t Start, int64_t Width) {
  if (X.width() == Width)
    return X;
  if (Width == 1)
    return X.code().make<vector::ExtractOp>(X, Start);
  return permute(X, X, llvm::to_vector(llvm::seq(Start, Start + Width)));
}

Reg combineElements(Reduction Kind, Reg X) {
  int64_t Half = X.width() / 2;
  if (Half == 0)
    return X;
  Reg Low = extract(X, 0, Half), High = extract(X, Half, Half);
  Reg Result = combineElements(Kind, combine(Kind, Low, High));
  return X.width() % 2 == 0 ? Result
                            : combine(Kind, Result, extract(X, 2 * Half, 1));
}

Reg resize(Reg X, Type Element) {
  Code &C = X.code();
  Type To = Code::typeOf(Element, X.width());
  if (X.element() == Element)
    return X;
  if (Element.getIntOrFloatBitWidth() < X.element().getIntOrFloatBitWidth())
    return C.make<arith::TruncIOp>(To, X);
  return isUnsigned(X) ? C.make<arith::ExtUIOp>(To, X)
                       : C.make<arith::ExtSIOp>(To, X);
}

Reg reinterpret(Reg X, Type Element) {
  if (auto Earlier = X.getDefiningOp<arith::BitcastOp>())
    X = X.code()(Earlier.getIn());
  return X.element() == Element ? X
                                : X.code().make<arith::BitcastOp>(
                                      Code::typeOf(Element, X.width()), X);
}

Type Code::typeOf(Type Element, int64_t Width) {
  return Width == 1 ? Element : VectorType::get(Width, Element);
}

Reg Code::constant(TypedAttr Scalar) { return make<arith::ConstantOp>(Scalar); }
Reg Code::index(int64_t Number) { return constant(getI64IntegerAttr(Number)); }
Reg Code::real(double Number) {
  return constant(getFloatAttr(getF32Type(), Number));
}

Reg Code::ramp(Type Element, int64_t Width, int64_t Step) {
  SmallVector<APInt> Steps;
  for (int64_t Lane : llvm::seq(Width))
    Steps.emplace_back(Element.getIntOrFloatBitWidth(), Lane * Step,
                       /*isSigned=*/true, /*implicitTrunc=*/true);
  return constant(
      DenseElementsAttr::get(VectorType::get(Width, Element), Steps));
}

Reg Code::identity(Reduction Kind, Type Element) {
  if (Kind == Reduction::Sum)
    return constant(getZeroAttr(Element));
  bool Least = Kind == Reduction::Max;
  constexpr double Infinity = std::numeric_limits<double>::infinity();
  if (isa<FloatType>(Element))
    return constant(getFloatAttr(Element, Least ? -Infinity : Infinity));
  unsigned Bits = Element.getIntOrFloatBitWidth();
  return constant(
      getIntegerAttr(Element, Least ? APInt::getSignedMinValue(Bits)
                                    : APInt::getSignedMaxValue(Bits)));
}

static Type pointeeOf(Value Pointer) {
  return cast<kernel::PointerType>(Pointer.getType()).getElement();
}

Reg Code::load(Value Pointer, Reg Offset, int64_t Width, int64_t Alignment) {
  return make<kernel::LoadOp>(typeOf(pointeeOf(Pointer), Width), Pointer,
                              Offset, Alignment);
}

Reg Code::gather(Value Pointer, Reg Offsets) {
  return make<kernel::GatherOp>(typeOf(pointeeOf(Pointer), Offsets.width()),
                                Pointer, Offsets);
}

void Code::store(Reg Elements, Value Pointer, Reg Offset, int64_t Alignment) {
  kernel::StoreOp::create(*this, Elements, Pointer, Offset, Alignment);
}

Regs Code::wrap(ValueRange Values) {
  return llvm::to_vector_of<Reg>(llvm::map_range(Values, std::ref(*this)));
}

static SmallVector<Value> unwrap(const Regs &Values) {
  return {Values.begin(), Values.end()};
}

Regs Code::loop(Reg Begin, const RegOrNumber &End, int64_t Step,
                const Regs &Initial,
                function_ref<Regs(Reg, const Regs &)> Body) {
  Reg Limit = End.like(Begin);
  auto Loop =
      scf::ForOp::create(*this, Begin, Limit, index(Step), unwrap(Initial),
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard Restore(*this);
  setInsertionPointToStart(Loop.getBody());
  Regs Next =
      Body((*this)(Loop.getInductionVar()), wrap(Loop.getRegionIterArgs()));
  scf::YieldOp::create(*this, unwrap(Next));
  return wrap(Loop.getResults());
}

void Code::loop(Reg Begin, const RegOrNumber &End, int64_t Step,
                function_ref<void(Reg)> Body) {
  loop(Begin, End, Step, {}, [&](Reg Counter, const Regs &) {
    Body(Counter);
    return Regs();
  });
}

Regs Code::branch(Reg Condition, function_ref<Regs()> Then,
                  function_ref<Regs()> Else) {
  if (APInt Known; matchPattern(Condition, m_ConstantInt(&Known)))
    return Known.isZero() ? Else() : Then();
  // The sides are built first, since they decide the types of the results.
  auto Draft = scf::IfOp::create(*this, TypeRange(), Condition,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  InsertionGuard Restore(*this);
  setInsertionPointToStart(Draft.thenBlock());
  auto Yield = scf::YieldOp::create(*this, unwrap(Then()));
  setInsertionPointToStart(Draft.elseBlock());
  scf::YieldOp::create(*this, unwrap(Else()));
  setInsertionPoint(Draft);
  auto If = scf::IfOp::create(*this, Yield.getOperandTypes(), Condition,
                              /*addThenBlock=*/false, /*addElseBlock=*/false);
  If.getThenRegion().takeBody(Draft.getThenRegion());
  If.getElseRegion().takeBody(Draft.getElseRegion());
  Draft.erase();
  return wrap(If.getResults());
}

void Code::when(Reg Condition, function_ref<void()> Then) {
  branch(Condition, [&] { return Then(), Regs(); }, [] { return Regs(); });
}

bool Code::canSee(Value V) const {
  return V.getParentRegion()->isAncestor(getInsertionBlock()->getParent());
}

static int64_t costOf(Operation *Op) {
  if (Op->hasTrait<OpTrait::ConstantLike>() || Op->getNumResults() == 0)
    return 0;
  // These go one element at a time.
  if (isa<kernel::GatherOp, arith::DivUIOp, arith::RemUIOp>(Op))
    return 3 * widthOf(Op->getResult(0).getType());
  return 1;
}

int64_t Code::estimate(function_ref<void()> Body) {
  auto Trial = scf::ExecuteRegionOp::create(*this, TypeRange());
  {
    InsertionGuard Restore(*this);
    createBlock(&Trial.getRegion());
    Body();
  }
  int64_t Cost = 0;
  Trial.walk([&](Operation *Op) { Cost += costOf(Op); });
  Trial.erase();
  return Cost;
}

} // namespace ingot
