#include "runtime/io/data/Means.h"

#include "runtime/support/Error.h"

#include <cmath>

namespace ingot::runtime {

namespace {

/// Sums of the distances from one of the values, which keeps them exact enough.
struct Moments {
  void add(const Moments &Other) {
    if (Count == 0)
      Origin = Other.Origin;
    if (Other.Count == 0)
      return;
    double Shift = Other.Origin - Origin;
    Squares += Other.Squares + Shift * (2 * Other.Sum + Other.Count * Shift);
    Sum += Other.Sum + Other.Count * Shift;
    Count += Other.Count;
  }

  double Origin = NAN;
  double Count = 0, Sum = 0, Squares = 0;
};

} // namespace

template <typename T>
static void addRows(std::span<const std::byte *const> Rows, size_t Offset,
                    std::span<Moments> Elements) {
  // A few rows at a time stay in the nearest cache for all their elements.
  constexpr size_t Tile = 32;
  for (size_t First = 0; First < Rows.size(); First += Tile)
    for (size_t At = Offset; Moments &Stored : Elements) {
      Moments Own = Stored;
      for (const std::byte *Row :
           Rows.subspan(First, std::min(Tile, Rows.size() - First))) {
        double Value = loadUnaligned<T>(Row + At);
        if (std::isnan(Value - Own.Origin)) [[unlikely]] {
          if (std::isnan(Value))
            continue;
          Own.Origin = Value;
        }
        Own.Count += 1;
        Own.Sum += Value - Own.Origin;
        Own.Squares += (Value - Own.Origin) * (Value - Own.Origin);
      }
      Stored = Own;
      At += sizeof(T);
    }
}

static void finish(const Moments &Own, const std::string &Path,
                   TableReading &How) {
  Coding &Code = How.Code;
  if (Own.Count == 0 || !std::isfinite(Own.Squares))
    throw Error("column '{}' of '{}' has no mean: {}",
                Code.Columns[Code.Means.size() / Code.Width], Path,
                Own.Count == 0 ? "it is empty in every training row"
                               : "its numbers are too large");
  double Shift = Own.Sum / Own.Count;
  double Variance = Own.Squares / Own.Count - Shift * Shift;
  Code.Means.push_back(Own.Origin + Shift);
  if (How.Reader.standardize())
    Code.Deviations.push_back(Variance > 0 ? std::sqrt(Variance) : 1);
}

void learnMeans(const Shards &Files,
                std::span<const std::shared_ptr<TableReading>> Readings,
                const Sides &Held) {
  size_t Elements = 0;
  for (const std::shared_ptr<TableReading> &How : Readings)
    Elements += How->Into.elements();
  std::vector<std::vector<Moments>> Batches(Files.length() / PassBatch + 1);
  const Source *Own = &Files;
  forEachBatch({&Own, 1}, {0, Files.length()}, [&](size_t Number, Range Batch) {
    Batches[Number].resize(Elements);
    Files.forEachOpen(Batch, [&](const OpenShard &Open, Range Part) {
      const Table &Cells = *Open.Cells;
      std::vector<const std::byte *> Rows(Part.size());
      size_t Kept = 0;
      for (uint64_t Row = Part.First; Row < Part.End; ++Row) {
        Rows[Kept] = Cells.at(Row, 0);
        Kept += Held.isHeld(Open.Within.First + Row) ? 0 : 1;
      }
      Rows.resize(Kept);
      for (std::span<Moments> Rest = Batches[Number];
           const auto &How : Readings) {
        (How->Stored == DataType::F32
             ? addRows<float>
             : addRows<double>)(Rows,
                                Cells.at(0, How->FirstField) - Cells.at(0, 0),
                                Rest.first(How->Into.elements()));
        Rest = Rest.subspan(How->Into.elements());
      }
    });
  });

  std::vector<Moments> Totals(Elements);
  for (const std::vector<Moments> &Batch : Batches)
    for (size_t I = 0; I < Batch.size(); ++I)
      Totals[I].add(Batch[I]);
  for (auto Next = Totals.begin(); const auto &How : Readings)
    while (How->Code.Means.size() < How->Into.elements())
      finish(*Next++, Files.Path, *How);
}

} // namespace ingot::runtime
