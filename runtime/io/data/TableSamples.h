/// \file
/// Some fields of a table seen as samples of one input.

#ifndef INGOT_RUNTIME_IO_DATA_TABLESAMPLES_H
#define INGOT_RUNTIME_IO_DATA_TABLESAMPLES_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Coding.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/formats/Table.h"

namespace ingot::runtime {

/// How one csv() turns fields into an input.
struct TableReading {
  const abi::Reader *Reader;
  const abi::Tensor *Input;
  size_t FirstField;
  Coding Code;
  /// Ends the message for a category that Code lacks.
  std::string Remedy;
};

class TableSamples final : public Samples {
public:
  TableSamples(std::shared_ptr<const Table> Cells,
               std::shared_ptr<const TableReading> How);

  void check() const override;
  void read(uint64_t Sample, std::byte *To) const override;
  std::string describe(uint64_t Sample) const override;
  uint64_t fingerprint() const override;
  bool isBlank(uint64_t Sample) const override;

private:
  double cell(uint64_t Row, size_t Column) const {
    return Cells->value(Row, How->FirstField + Column);
  }

  std::shared_ptr<const Table> Cells;
  std::shared_ptr<const TableReading> How;
  DataType Type;
  size_t Columns;
  /// For each column of categories, the id of each of the table's names.
  std::vector<std::vector<uint32_t>> Ids;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_TABLESAMPLES_H
