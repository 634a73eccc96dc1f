/// \file
/// What planning and code generation must agree on about row kernels.

#ifndef INGOT_COMPILER_ANALYSIS_ROWS_H
#define INGOT_COMPILER_ANALYSIS_ROWS_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// How a device with many lanes shares out rows. Where the rows alone fill it,
/// each lane takes several vectors and has few others to wait for.
enum class RowShare : uint8_t {
  OneLane,
  FewLanes,
  /// A lane for each vector, as far as a group has them. Only these give the
  /// same bits with more lanes, since those idle.
  Group,
  /// With fewer rows in flight, a second walk finds its row in the cache.
  DoubleGroup,
};

inline RowShare shareRows(nn::ReductionSpace Space) {
  if (Space.Outer >= 1024 && Space.Reduced < 2048)
    return Space.Reduced <= 64 ? RowShare::OneLane : RowShare::FewLanes;
  return Space.Reduced >= 32768 ? RowShare::DoubleGroup : RowShare::Group;
}

/// The fewest lanes, from \p Least to \p Most, that take all of \p Columns at
/// \p Each to a lane. It is a power of two.
inline int64_t countLanesFor(int64_t Columns, int64_t Each, int64_t Least,
                             int64_t Most) {
  auto Busy =
      static_cast<int64_t>(llvm::PowerOf2Ceil(llvm::divideCeil(Columns, Each)));
  return std::clamp(Busy, Least, Most);
}

/// The lanes of a group that takes a row in vectors of \p Width, where a group
/// has from \p Least to \p Most.
inline int64_t countRowLanes(nn::ReductionSpace Space, int64_t Width,
                             int64_t Least, int64_t Most) {
  constexpr int64_t ElementsOfFewLanes = 24;
  RowShare Share = shareRows(Space);
  if (Share == RowShare::DoubleGroup && Most > 1)
    return 2 * Most;
  int64_t Each = Share == RowShare::FewLanes ? ElementsOfFewLanes : Width;
  return countLanesFor(Space.Reduced, Each, Least, Most);
}

/// A lane's registers hold this many sums for each of its columns.
inline constexpr int64_t MostBandSums = 3;

/// Whether a kernel over \p Rows can also reduce \p Bands: there are enough to
/// fill the device, and a row is whole vectors that registers hold.
inline bool canSumBands(nn::ReductionSpace Rows, nn::ReductionSpace Bands) {
  return Bands.Inner == Rows.Reduced &&
         Bands.Outer * Bands.Reduced == Rows.Outer && Bands.Reduced <= 64 &&
         Rows.Outer >= 8192 && Rows.Reduced > 64 && Rows.Reduced <= 4096 &&
         Rows.Reduced % 8 == 0;
}

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_ROWS_H
