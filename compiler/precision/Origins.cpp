#include "compiler/precision/Origins.h"

#include "compiler/precision/Classes.h"
#include "dialects/nn/Loops.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

static bool isFloat(Value V) { return isa<FloatType>(elementOf(V)); }

static bool holdsHugeNumbers(Operation *Op) {
  constexpr double GreatestF16 = 65504;
  DenseFPElementsAttr Numbers;
  if (auto Data = dyn_cast<DataOp>(Op))
    Numbers = dyn_cast<DenseFPElementsAttr>(Data.getValue());
  else
    matchPattern(Op, m_Constant(&Numbers));
  auto IsHuge = [](const APFloat &Number) {
    return std::abs(Number.convertToDouble()) > GreatestF16;
  };
  return Numbers && (Numbers.isSplat() ? IsHuge(*Numbers.begin())
                                       : llvm::any_of(Numbers, IsHuge));
}

/// Only floats pass a parameter's influence on, and only wide integers count.
static Origin fitToType(Origin From, Value V) {
  if (isFloat(V))
    return From;
  return {.Varies = From.Varies,
          .Counted = From.Varies && bytesOf(elementOf(V)) > 1};
}

Origins::Origins(EntryOp Entry, const SymbolTable &Globals) {
  visit(*Entry.getBody(), Globals);
}

/// A turn carries its values as they are, so none of them is rounded.
void Origins::visit(LoopOp Loop, const SymbolTable &Globals) {
  SmallVector<WriteOp> Writes = getWrites(Loop);
  for (bool Grew = true; std::exchange(Grew, false);) {
    for (auto Read : Loop.getOps<ReadOp>()) {
      OpOperand &Outside = getOperandFor(Read);
      Origin From = (*this)[Outside.get()], Before = (*this)[Read];
      if (unsigned Number = Outside.getOperandNumber();
          Number < Loop.getCarried().size()) {
        Origin Next = (*this)[Writes[Number].getValue()];
        From = {.Learned = From.Learned || Next.Learned,
                .Varies = From.Varies || Next.Varies};
        From = fitToType(From, Read);
      }
      Grew |= From.Learned != Before.Learned || From.Varies != Before.Varies;
      Known[Read] = From;
    }
    visit(*Loop.getBody(), Globals);
  }
  for (auto [Write, Result] : llvm::zip_equal(Writes, Loop.getResults())) {
    Origin Last = (*this)[Write.getValue()];
    Known[Result] = Last;
  }
}

void Origins::visit(Block &Graph, const SymbolTable &Globals) {
  for (Operation &Op : Graph) {
    if (auto Grad = dyn_cast<GradOp>(Op)) {
      for (Value Parameter : Grad.getBody()->getArguments())
        Known[Parameter] = {.Learned = true};
      visit(*Grad.getBody(), Globals);
    } else if (auto Loop = dyn_cast<LoopOp>(Op)) {
      visit(Loop, Globals);
    } else if (auto Read = dyn_cast<ReadOp>(Op); Read && !findVariable(Read)) {
      // An average is treated as what it is the average of.
      StringRef Symbol = Read.getGlobal();
      Symbol.consume_front(GlobalOp::getSymbolFor(Role::Average, ""));
      Role Kind = Globals.lookup<GlobalOp>(Symbol).getRole();
      Known[Read] =
          fitToType({.Learned = Kind == Role::Parameter || Kind == Role::Frozen,
                     .Varies = Kind == Role::Input},
                    Read);
    } else if (!Read) {
      for (Value Result : Op.getResults()) {
        Origin Derived = fitToType(derive(&Op, Result), Result);
        Known[Result] = Derived;
      }
    }
  }
}

Origin Origins::derive(Operation *Op, Value Result) const {
  Origin All{.Varies = isa<RandomOp>(Op), .Huge = holdsHugeNumbers(Op)};
  PrecisionClass Class = getPrecisionClass(Op);
  for (Value Operand : Op->getOperands()) {
    Origin One = (*this)[Operand];
    All.Learned |= One.Learned;
    All.Varies |= One.Varies;
    All.Counted |= One.Counted && !isa<RandomOp>(Op);
    All.Huge |= One.Huge;
    // A reduction gives a statistic, which is finer than what it sums.
    All.Rounded |= One.Rounded && (Class == PrecisionClass::Layout ||
                                   countOf(Result) >= countOf(Operand));
  }
  bool Lowered = isLowered(Op);
  All.Rounded |= Lowered;
  All.Huge &= !Lowered && Class != PrecisionClass::Statistic;
  return All;
}

StringRef Origins::whyExact(Operation *Op) const {
  if (Op->hasAttr(PinnedAttribute))
    return "its call says 'precision = f32'";
  bool Learned = false, Varies = false;
  for (OpOperand &Use : Op->getOpOperands()) {
    Value Operand = Use.get();
    if (!isFloat(Operand) || isPerScore(Use))
      continue;
    Origin One = (*this)[Operand];
    if (!elementOf(Operand).isF32())
      return "the model casts its operands itself";
    if (!One.Learned && (!One.Varies || One.Counted))
      return "an operand holds indices, counts, state or a fixed table";
    // Unlike a matmul, it gives its gradients in 16 bits.
    if (!One.Varies && getPrecisionClass(Op) == PrecisionClass::Attention)
      return "an operand is a parameter, whose gradient must not be rounded";
    Learned |= One.Learned;
    Varies |= One.Varies;
  }
  if (!Learned)
    return "it depends on no parameter";
  return Varies ? "" : "it depends on no input";
}

bool Origins::isLowered(Operation *Op) const {
  return multiplies(getPrecisionClass(Op)) && whyExact(Op).empty();
}
