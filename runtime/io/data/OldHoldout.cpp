#include "runtime/io/data/OldHoldout.h"

#include "runtime/io/data/Order.h"
#include "runtime/io/data/Shards.h"

#include <algorithm>
#include <cmath>

namespace ingot::runtime {

/// All samples, in that release's order.
static std::vector<Range> listInOldOrder(std::span<const Column> Columns) {
  const Source &Lead = findWidest(Columns).source();
  std::vector<std::tuple<std::string, std::string, Range>> Named;
  if (const Shards *Files = Lead.shards())
    for (size_t I = 0; I < Files->files().size(); ++I)
      Named.emplace_back("", Files->files()[I].Name,
                         Range{Lead.starts()[I], Lead.starts()[I + 1]});
  else
    for (uint64_t I = 0; I < Lead.length(); ++I)
      Named.emplace_back(Lead.classOf(I), Lead.fileOf(I), Range{I, I + 1});
  std::ranges::sort(Named);
  std::vector<Range> Pieces;
  Pieces.reserve(Named.size());
  for (const auto &[Class, Name, Piece] : Named)
    Pieces.push_back(Piece);
  return Pieces;
}

static uint64_t countHeld(const Column &First, double Share) {
  double Exact = Share * static_cast<double>(First.length());
  if (First.isText() || Share == 0)
    return std::min(First.length(), ceilCount(Exact));
  return std::clamp<uint64_t>(std::llround(Exact), 1, First.length());
}

// A text gave up its end. Rows were cut into as many equal runs as were to be
// held out, and each run gave up one.
Sides holdOutAsOld(std::span<const Column> Columns, double Share) {
  uint64_t Length = Columns.front().length();
  uint64_t Count = countHeld(Columns.front(), Share);
  auto RunStart = [&](uint64_t Run) {
    return static_cast<uint64_t>(__uint128_t{Run} * Length / Count);
  };
  std::vector<Range> Held;
  uint64_t Before = 0;
  uint64_t Run = 0;
  for (Range Piece : listInOldOrder(Columns)) {
    uint64_t After = Before + Piece.size();
    if (Columns.front().isText())
      Held.push_back(
          {Piece.First + std::clamp(Length - Count, Before, After) - Before,
           Piece.End});
    for (; !Columns.front().isText() && Run < Count; ++Run) {
      uint64_t Row = RunStart(Run) +
                     mix(Length, Run) % (RunStart(Run + 1) - RunStart(Run));
      if (Row >= After)
        break;
      Held.push_back(
          {Piece.First + Row - Before, Piece.First + Row - Before + 1});
    }
    Before = After;
  }
  std::ranges::sort(Held);
  return Sides::ofRanges(Held);
}

uint64_t countAsOld(std::span<const Column> Columns, double Share,
                    bool Shuffle) {
  const Column &First = Columns.front();
  uint64_t Kept = First.length() - countHeld(First, Share);
  if (!First.isText())
    return Kept;
  uint64_t Window = First.sampleElements();
  // Windows of a lone file started at every id.
  if (Shuffle && First.source().starts().size() == 2)
    return Kept - std::min(Kept, Window);
  uint64_t Count = 0;
  for (Range Piece : listInOldOrder(Columns)) {
    uint64_t Own = std::min(Kept, Piece.size());
    Count += Own == 0 ? 0 : (Own - 1) / Window;
    Kept -= Own;
  }
  return Count;
}

} // namespace ingot::runtime
