#include "compiler/targets/cuda/Instructions.h"

#include "compiler/codegen/Dialects.h"
#include "compiler/codegen/ToLLVM.h"
#include "compiler/targets/cuda/Intrinsics.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <numbers>

using namespace mlir;
using arith::FastMathFlags;

namespace ingot::cuda {

/// The vector whose element \p Each gives for each place below \p Width.
static Reg tabulate(int64_t Width, function_ref<Reg(int64_t)> Each) {
  Reg First = Each(0);
  SmallVector<Value> Elements{First};
  for (int64_t Place : llvm::seq<int64_t>(1, Width))
    Elements.push_back(Each(Place));
  return Width == 1 ? First
                    : First.code().make<vector::FromElementsOp>(
                          Code::typeOf(First.element(), Width), Elements);
}

/// Replaces each \p OpT with a call of \p Name for each of its elements.
template <typename OpT>
static void callLibdevice(ModuleOp Module, StringRef Name) {
  func::FuncOp Callee;
  replaceEach<OpT>(Module, [&](OpT Op, Code &C) {
    if (!Callee) {
      auto B =
          ImplicitLocOpBuilder::atBlockBegin(Op.getLoc(), Module.getBody());
      SmallVector<Type> Floats(Op->getNumOperands(), C.getF32Type());
      Callee = func::FuncOp::create(B, Name,
                                    C.getFunctionType(Floats, C.getF32Type()));
      Callee.setPrivate();
    }
    return tabulate(C(Op).width(), [&](int64_t Place) {
      SmallVector<Value> Arguments;
      for (Value Operand : Op->getOperands())
        Arguments.push_back(extract(C(Operand), Place, 1));
      return C(func::CallOp::create(C, Callee, Arguments).getResult(0));
    });
  });
}

/// Applies \p Instruction to the last operand of each \p OpT that has \p Flag.
template <typename OpT>
static void approximate(ModuleOp Module, FastMathFlags Flag,
                        function_ref<Reg(Reg)> Instruction) {
  replaceEach<OpT>(Module, [&](OpT Op, Code &C) {
    if (Op.getFastmath() != Flag)
      return Reg();
    Reg X = C(Op->getOperands().back());
    return tabulate(X.width(), [&](int64_t Place) {
      return Instruction(extract(X, Place, 1));
    });
  });
}

/// 1 - erf(x) is 2 to a polynomial of x, within 2^-23 for every x from 0 up.
/// These are a minimax fit, from the eighth power down to the first.
static Reg errorFunction(Reg X) {
  constexpr std::array Coefficients{
      -2.65670988e-5, 3.05448106e-4, -1.08136004e-3, -1.36800134e-3,
      2.87090726e-2,  -0.1486606,    -0.918384552,   -1.62791038};
  Code &C = X.code();
  Reg Size = C.make<math::AbsFOp>(X), Sum = C.real(Coefficients.front());
  for (double Next : llvm::drop_begin(Coefficients))
    Sum = fusedMultiplyAdd(Sum, Size, C.real(Next));
  return C.make<math::CopySignOp>(C.real(1) - powerOfTwo(Sum * Size), X);
}

static Reg roundInPairs(arith::TruncFOp Op, Code &C) {
  Reg X = C(Op.getIn());
  Type Half = C(Op).element();
  int64_t Width = X.width();
  auto PairAt = [&](int64_t Pair) {
    return roundToPair(extract(X, 2 * Pair, 1),
                       extract(X, std::min(2 * Pair + 1, Width - 1), 1), Half);
  };
  if (Width % 2 == 0) {
    Reg Words = tabulate(Width / 2, PairAt);
    return reinterpret(C.make<vector::BitCastOp>(
                           Code::typeOf(C.getI16Type(), Width),
                           Width == 2
                               ? C.make<vector::BroadcastOp>(
                                     VectorType::get(1, Words.element()), Words)
                               : Words),
                       Half);
  }
  return tabulate(Width, [&](int64_t Place) {
    Reg Word = PairAt(Place / 2) >> (Place % 2 * 16);
    return reinterpret(resize(Word, C.getI16Type()), Half);
  });
}

/// One shift or one mask takes either bf16 out of a word.
static Reg widenPairs(arith::ExtFOp Op, Code &C) {
  Reg X = C(Op.getIn());
  if (!X.element().isBF16() || X.width() % 2 != 0)
    return {};
  Reg Words =
      C.make<vector::BitCastOp>(VectorType::get(X.width() / 2, C.getI32Type()),
                                reinterpret(X, C.getI16Type()));
  return tabulate(X.width(), [&](int64_t Place) {
    Reg Word = C.make<vector::ExtractOp>(Words, Place / 2);
    return reinterpret(Place % 2 == 0 ? Word * (1 << 16) : Word & 0xFFFF0000,
                       C.getF32Type());
  });
}

void selectInstructions(ModuleOp Module, unsigned Chip) {
  callLibdevice<math::SinOp>(Module, "__nv_sinf");
  callLibdevice<math::CosOp>(Module, "__nv_cosf");
  callLibdevice<math::PowFOp>(Module, "__nv_powf");
  callLibdevice<arith::RemFOp>(Module, "__nv_fmodf");

  approximate<math::ExpOp>(Module, FastMathFlags::afn, [](Reg X) {
    return powerOfTwo(X * std::numbers::log2e);
  });
  approximate<math::TanhOp>(Module, FastMathFlags::afn, hyperbolicTangent);
  approximate<math::ErfOp>(Module, FastMathFlags::afn, errorFunction);
  approximate<math::RsqrtOp>(Module, FastMathFlags::afn, reciprocalRoot);
  approximate<arith::DivFOp>(Module, FastMathFlags::afn, reciprocal);
  approximate<arith::DivFOp>(Module, FastMathFlags::arcp, reciprocalOfAny);
  Module.walk([](kernel::PrefetchOp Op) {
    Code C(Op.getLoc(), Op.getOperation());
    prefetch(C(Op.getPointer()), C(Op.getOffset()));
    Op.erase();
  });

  replaceEach<arith::ExtFOp>(Module, widenPairs);
  constexpr unsigned FirstWithBFloats = 80;
  if (Chip < FirstWithBFloats)
    return;
  replaceEach<arith::TruncFOp>(Module, roundInPairs);
  replaceEach<arith::MaximumFOp>(Module, [](arith::MaximumFOp Op, Code &C) {
    return greaterOrNaN(C(Op.getLhs()), C(Op.getRhs()));
  });
}

} // namespace ingot::cuda
