/// \file
/// Some columns of a CSV file, in the form that the cache keeps.

#ifndef INGOT_RUNTIME_IO_FORMATS_TABLE_H
#define INGOT_RUNTIME_IO_FORMATS_TABLE_H

#include "runtime/io/formats/DataFile.h"
#include "runtime/support/DataType.h"

#include <vector>

namespace ingot::runtime {

/// One column, as one reader wants it.
struct Field {
  enum class Missing : uint8_t { Refuse, Drop, Keep };

  std::string Name;
  bool IsCategory = false;
  Missing IfMissing = Missing::Refuse;
  /// What each number must fit; floats may round.
  DataType Type = DataType::F64;
};

struct TableRequest {
  std::vector<Field> Fields;
  /// The decimal mark, or 0 to find it out.
  char Decimal = 0;

  /// Everything that the table depends on, but for the file.
  std::string recipe() const;
};

/// Converts \p File, which is UTF-8. For each row it writes doubles: the row's
/// number, and then each field's value, the place of its name in Table::Names,
/// or NaN. The names follow, and last the numbers of dropped and kept rows.
void writeTable(const DataFile &File, const TableRequest &Request, Sink &To);

/// A view of what writeTable() wrote.
class Table {
public:
  Table(std::string Path, SharedBytes Content, size_t Fields);

  double value(uint64_t Row, size_t Field) const {
    return loadUnaligned<double>(
        &Content.Bytes[offsetOf(Row) + (1 + Field) * sizeof(double)]);
  }
  /// The row's number in a spreadsheet.
  uint64_t numberOf(uint64_t Row) const {
    return static_cast<uint64_t>(
        loadUnaligned<double>(&Content.Bytes[offsetOf(Row)]));
  }
  size_t offsetOf(uint64_t Row) const { return Row * RowBytes; }

  std::string Path;
  SharedBytes Content;
  uint64_t Rows = 0;
  uint64_t Dropped = 0;
  /// For each field, its categories in the order of their first rows.
  std::vector<std::vector<std::string_view>> Names;

private:
  size_t RowBytes;
};

/// "'a.csv', row 7, column 'mass'".
std::string describeCell(std::string_view Path, uint64_t Row,
                         std::string_view Column);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_TABLE_H
