/// \file
/// Multiplies matrices of f32, one register tile at a time.

#ifndef INGOT_COMPILER_TARGETS_CPU_TILES_H
#define INGOT_COMPILER_TARGETS_CPU_TILES_H

#include "compiler/codegen/Code.h"

#include <map>
#include <set>

namespace ingot::cpu {

/// The part of a result that stays in registers.
struct TileShape {
  /// Six rows and an eighth of the registers across leave one row's worth for
  /// the right operand, and some for the left.
  TileShape(int64_t Width, int64_t Registers)
      : Width(Width), Vectors(Registers / 8) {}
  int64_t columns() const { return Width * Vectors; }

  int64_t Width, Vectors, Rows = 6;
};

/// Strides in floats. If Panel is set, the columns come in panels of one tile's
/// width that lie so far apart, and Column applies within a panel.
struct Layout {
  int64_t Row, Column = 1, Panel = 0;
};

struct Matrix {
  mlir::Value Pointer;
  /// In floats from there.
  Reg Start;
  Layout Strides;

  Matrix transposed() const {
    return {Pointer, Start, {Strides.Column, Strides.Row}};
  }
  Matrix fromRow(Reg Row) const {
    return {Pointer, Start + Row * Strides.Row, Strides};
  }
};

/// A size known at run time, and all that it can be.
struct Extent {
  Reg Actual;
  std::set<int64_t> Possible;
};

/// A module's tile functions. Each is emitted once and called by all kernels
/// with its shape and strides.
class Tiles {
public:
  Tiles(mlir::ModuleOp Module, TileShape Shape)
      : Module(Module), Shape(Shape) {}

  const TileShape &shape() const { return Shape; }
  Reg offsetOf(const Matrix &In, Reg Row, Reg Column) const;

  /// To = Lhs * Rhs, added to the old To if \p Accumulate. Columns are rounded
  /// up to whole vectors: junk in those of \p Rhs reaches only those of \p To.
  void multiply(const Matrix &To, const Matrix &Lhs, const Matrix &Rhs,
                const Extent &Rows, const Extent &Columns, Reg Depth,
                Reg Accumulate);

private:
  struct Signature {
    int64_t Rows, Vectors, ToRow, LhsRow, LhsDepth, RhsDepth;
    auto operator<=>(const Signature &) const = default;
  };

  const std::string &getFunction(const Signature &Tile, mlir::Type Pointer);

  mlir::ModuleOp Module;
  TileShape Shape;
  std::map<Signature, std::string> Functions;
};

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_TILES_H
