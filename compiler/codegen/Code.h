/// \file
/// Writes kernel code in the notation of C.

#ifndef INGOT_COMPILER_CODEGEN_CODE_H
#define INGOT_COMPILER_CODEGEN_CODE_H

#include "dialects/nn/Ops.h"
#include "mlir/IR/Builders.h"

namespace ingot {

class Code;

/// A scalar or a 1-D vector in a kernel. A scalar stands for a vector whose
/// elements are all equal, and is widened when it meets one.
class Reg : public mlir::Value {
public:
  Reg() = default;
  Reg(Code &C, mlir::Value V) : mlir::Value(V), Owner(&C) {}

  Code &code() const { return *Owner; }
  /// 1 for a scalar.
  int64_t width() const;
  mlir::Type element() const;
  bool isFloat() const { return llvm::isa<mlir::FloatType>(element()); }

private:
  Code *Owner = nullptr;
};

using Regs = llvm::SmallVector<Reg>;

/// The second operand of an op: a register, or a number of the first's type.
class RegOrNumber {
public:
  RegOrNumber(Reg R) : Given(R) {}
  RegOrNumber(double N) : Real(N) {}
  template <std::integral T>
  RegOrNumber(T N) : Whole(static_cast<int64_t>(N)) {}

  Reg like(Reg Other) const;

private:
  Reg Given;
  std::optional<double> Real;
  int64_t Whole = 0;
};

/// Integer arithmetic wraps. `/`, `%` and `>>` take integers as unsigned.
Reg operator+(Reg L, const RegOrNumber &R);
Reg operator-(Reg L, const RegOrNumber &R);
Reg operator*(Reg L, const RegOrNumber &R);
Reg operator/(Reg L, const RegOrNumber &R);
Reg operator%(Reg L, const RegOrNumber &R);
Reg operator&(Reg L, const RegOrNumber &R);
Reg operator|(Reg L, const RegOrNumber &R);
Reg operator^(Reg L, const RegOrNumber &R);
Reg operator>>(Reg L, const RegOrNumber &R);

/// Booleans and bytes are unsigned here, and wider integers signed.
Reg compare(Reg L, nn::Predicate Kind, const RegOrNumber &R);
Reg choose(Reg Condition, Reg OnTrue, const RegOrNumber &OnFalse);
/// Both give NaN if either operand is.
Reg maximum(Reg L, const RegOrNumber &R);
Reg minimum(Reg L, const RegOrNumber &R);
Reg combine(nn::Reduction Kind, Reg L, Reg R);
Reg exponential(Reg X);
Reg logarithm(Reg X);
/// A * B + C, with one rounding where the target has the instruction.
Reg multiplyAdd(Reg A, Reg B, Reg C);

/// Repeats a scalar; a vector already has the width.
Reg widen(Reg X, int64_t Width);
/// Element I of the result is element Picks[I] of \p A followed by \p B.
Reg permute(Reg A, Reg B, llvm::ArrayRef<int64_t> Picks);
/// The elements from \p Start on; one element comes as a scalar.
Reg extract(Reg X, int64_t Start, int64_t Width);
/// Combines the elements of \p X in a fixed order.
Reg combineElements(nn::Reduction Kind, Reg X);
/// Truncates an integer, or extends it by the rule of `compare`.
Reg resize(Reg X, mlir::Type Element);
/// The same bits, as another type of that size.
Reg reinterpret(Reg X, mlir::Type Element);

class Code : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Reg operator()(mlir::Value V) { return {*this, V}; }
  template <typename OpT, typename... ArgTs>
  Reg make(ArgTs &&...Args) {
    return {*this, createOrFold<OpT>(std::forward<ArgTs>(Args)...)};
  }
  /// \p Element if \p Width is 1, and a vector of it otherwise.
  static mlir::Type typeOf(mlir::Type Element, int64_t Width);

  Reg constant(mlir::TypedAttr Scalar);
  Reg index(int64_t Number);
  Reg real(double Number);
  /// The vector 0, Step, 2 * Step and so on.
  Reg ramp(mlir::Type Element, int64_t Width, int64_t Step);
  /// What combines with any value of type \p Element to give that value.
  Reg identity(nn::Reduction Kind, mlir::Type Element);

  /// \p Alignment counts elements.
  Reg load(mlir::Value Pointer, Reg Offset, int64_t Width,
           int64_t Alignment = 1);
  Reg gather(mlir::Value Pointer, Reg Offsets);
  void store(Reg Elements, mlir::Value Pointer, Reg Offset,
             int64_t Alignment = 1);

  /// Carries \p Initial through the iterations, and returns its last values.
  Regs loop(Reg Begin, const RegOrNumber &End, int64_t Step,
            const Regs &Initial,
            llvm::function_ref<Regs(Reg, const Regs &)> Body);
  void loop(Reg Begin, const RegOrNumber &End, int64_t Step,
            llvm::function_ref<void(Reg)> Body);
  /// Runs one side, by a scalar condition. Both give the same types.
  Regs branch(Reg Condition, llvm::function_ref<Regs()> Then,
              llvm::function_ref<Regs()> Else);
  void when(Reg Condition, llvm::function_ref<void()> Then);

  /// Whether \p V, built earlier, can be used at the insertion point.
  bool canSee(mlir::Value V) const;
  /// Roughly the instructions that \p Body would emit. Its code is discarded.
  int64_t estimate(llvm::function_ref<void()> Body);

private:
  Regs wrap(mlir::ValueRange Values);
};

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_CODE_H
