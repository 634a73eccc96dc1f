/// \file
/// Index arithmetic that keeps enough structure to tell, after any chain of
/// shape ops, whether a vector's elements are adjacent in memory.

#ifndef INGOT_COMPILER_CODEGEN_INDEX_H
#define INGOT_COMPILER_CODEGEN_INDEX_H

#include "compiler/codegen/Code.h"

#include <map>
#include <vector>

namespace ingot {

/// A constant plus multiples of atoms, which an IndexTable defines. It stands
/// for one number in each element of a vector.
struct Index {
  /// Each atom's scale, never 0.
  std::map<unsigned, int64_t> Terms;
  int64_t Offset = 0;

  Index() = default;
  Index(int64_t Constant) : Offset(Constant) {}
  auto operator<=>(const Index &) const = default;
};

Index operator+(Index L, const Index &R);
Index operator*(Index L, int64_t Scale);

/// Defines atoms, each with a range known when compiling, and computes indices.
class IndexTable {
public:
  explicit IndexTable(Code &C) : C(&C) {}

  /// An i64 scalar or vector that is at least 0 and below \p Limit.
  Index variable(Reg Number, int64_t Limit);
  /// 0, 1, ... up to \p Width in the elements of a vector.
  Index ramp(int64_t Width);
  /// The floored quotient and the remainder. It needs no division at run time
  /// where ranges and scales decide them.
  std::pair<Index, Index> divide(const Index &Number, int64_t Divisor);

  /// The least and greatest value.
  std::pair<int64_t, int64_t> rangeOf(const Index &Number) const;
  /// 1 if all elements are equal.
  int64_t widthOf(const Index &Number) const;
  /// The first element, if each is one more than the last or there is just one.
  std::optional<Index> getStart(const Index &Number) const;

  /// The greatest power of two that is known to divide both it and \p Width.
  static int64_t alignmentOf(const Index &Number, int64_t Width);

  /// From now on an index that fits is computed in 32 bits, and then extended.
  void preferNarrow() { Narrow = true; }
  /// Emits it, as i64 unless \p Element is given.
  Reg compute(const Index &Number, mlir::Type Element = {});
  /// Runs \p Then if \p Number, a scalar, is below \p Limit.
  void whenBelow(const Index &Number, int64_t Limit,
                 llvm::function_ref<void()> Then);

private:
  struct Atom {
    enum Kind : uint8_t { Variable, Ramp, Quotient, Remainder } Is;
    int64_t Least, Greatest, Width;
    Index Dividend = {};
    int64_t Divisor = 0;
    /// A variable's value, or where a derived one was last computed.
    Reg Computed = {};
  };

  Index intern(const Atom &New);
  std::pair<Index, Index> divideAtRunTime(const Index &Number, int64_t Divisor);
  /// Takes the multiple of \p Step from \p Number that leaves its least value
  /// from 0 up to \p Step, and returns that multiple's factor.
  int64_t normalize(Index &Number, int64_t Step) const;
  Reg computeAtom(unsigned Id);
  mlir::Type chooseType(const Index &Number) const;

  Code *C;
  std::vector<Atom> Atoms;
  bool Narrow = false;
};

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_INDEX_H
