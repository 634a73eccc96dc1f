/// \file
/// Some fields of a table seen as samples of one input.

#ifndef INGOT_RUNTIME_IO_DATA_TABLESAMPLES_H
#define INGOT_RUNTIME_IO_DATA_TABLESAMPLES_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Categories.h"
#include "runtime/io/data/Coding.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/tables/Table.h"

#include <deque>

namespace ingot::runtime {

/// How one reader turns fields into an input.
struct TableReading {
  abi::Reader::Table Reader;
  Target Into;
  /// Where its fields start, which all have one width and type.
  size_t FirstField;
  uint64_t Width;
  DataType Stored;
  Coding Code = {};
  /// For each column of categories: their ids, and the room for those.
  std::deque<CategoryIndex> Indices = {};
  std::vector<uint64_t> Room = {};
  /// Ends the message for a category that Code lacks.
  std::string Remedy = {};
};

class TableSamples final : public Samples {
public:
  TableSamples(std::shared_ptr<const Table> Cells,
               std::shared_ptr<const TableReading> How);

  void check() const override;
  void read(uint64_t Sample, std::byte *To) const override;
  std::string describe(uint64_t Sample) const override;
  void hash(uint64_t First, std::span<uint64_t> Keys) const override;

private:
  /// The place in the table's names of an element's category, or NaN.
  float placeOf(uint64_t Row, uint64_t Element) const {
    return loadUnaligned<float>(Cells->at(Row, How->FirstField) +
                                Element * sizeof(float));
  }
  const std::vector<std::string> &namesOf(size_t Column) const {
    return Cells->Names[How->FirstField + Column];
  }
  /// Calls \p Visit with the row and the place of each category in a column,
  /// until it gives false.
  void forEachPlace(size_t Column, const auto &Visit) const;
  std::string describeFirst(size_t Column, size_t Place) const;
  void checkUnknown(size_t Column) const;
  void checkRoom(size_t Column) const;
  template <typename T>
  void hashAs(uint64_t First, std::span<uint64_t> Keys,
              const auto &KeyOf) const;

  std::shared_ptr<const Table> Cells;
  std::shared_ptr<const TableReading> How;
  uint64_t Elements;
  /// For each column of categories, the id of each of the table's names.
  std::vector<std::vector<uint32_t>> Ids;
  mutable std::once_flag Hashed;
  mutable std::vector<std::vector<uint64_t>> NameKeys;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_TABLESAMPLES_H
