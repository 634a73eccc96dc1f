/// \file
/// What an attention does to a dot product before and after its softmax, and
/// which keys a query sees. Every target's kernels ask this.

#ifndef INGOT_COMPILER_CODEGEN_SCORES_H
#define INGOT_COMPILER_CODEGEN_SCORES_H

#include "compiler/codegen/Emitter.h"

namespace ingot {

/// A score, with what its weight and its gradient need.
struct Score {
  /// \p X, or 0 if dropout takes this weight.
  Reg drop(Reg X) const { return Kept ? choose(Kept, X, 0) : X; }
  /// The gradient of the scaled dot product, given that of the \p Weight.
  Reg pullBack(Reg Weight, Reg ByWeight, Reg Delta) const {
    Reg ByScore = Weight * (drop(ByWeight) - Delta);
    return Slope ? ByScore * Slope : ByScore;
  }

  /// Minus infinity if the query does not attend.
  Reg Value;
  Reg Slope = {}, Kept = {};
};

class Scorer {
public:
  /// For an attention, or for its gradient.
  Scorer(Emitter &Elements, mlir::Operation *Op);

  /// Whether a query sees the key that lies \p Distance before it, as far as
  /// their places go.
  Reg isInBand(Reg Distance) const;
  /// \p Product is scaled, and minus infinity outside the band. \p Head counts
  /// through all samples.
  Score change(Reg Product, const Index &Head, const Index &Query,
               const Index &Key) const;

  /// Some lanes that all run the same code.
  struct Team {
    int64_t Size;
    Reg Member;
    /// Gives each lane what a scalar comes to over all.
    llvm::function_ref<Reg(nn::Reduction, Reg)> Combine;
  };
  /// The first and the end of the tiles of the other side, each of \p TileRows,
  /// that the \p Block th \p OwnRows queries, or keys, may meet. That is at
  /// least one.
  std::pair<Reg, Reg> findTiles(bool OwnsQueries, const Index &Head, Reg Block,
                                int64_t OwnRows, int64_t TileRows,
                                const Team &Lanes) const;

  const nn::Scoring Rule;

private:
  Reg documentAt(const Index &Head, const Index &Time) const;
  /// The least and the greatest of what \p Find gives for each place in
  /// \p Places.
  std::pair<Reg, Reg> findBounds(std::pair<Reg, Reg> Places, const Team &Lanes,
                                 llvm::function_ref<Regs(Reg)> Find) const;

  Emitter &Elements;
  Code &C;
  int64_t Heads, Queries, Keys;
};

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_SCORES_H
