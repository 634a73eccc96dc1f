/// \file
/// Some columns of a table, in the form that the cache keeps whatever the
/// format.

#ifndef INGOT_RUNTIME_IO_TABLES_TABLE_H
#define INGOT_RUNTIME_IO_TABLES_TABLE_H

#include "runtime/io/tables/Clues.h"
#include "runtime/io/tables/TableFile.h"
#include "runtime/support/DataType.h"

#include <cmath>

namespace ingot::runtime {

/// One column, as one reader wants it.
struct Field {
  enum class Use : uint8_t {
    Number,
    Category,
    /// Only which cells are equal matters.
    Group
  };
  enum class Missing : uint8_t {
    Refuse,
    Drop,
    /// The row stays, and is blank.
    Blank,
    /// The number is NaN, or the category's name is empty.
    Keep
  };

  /// How each value is stored: a number, the place of a category in its names,
  /// or a group's key.
  DataType storedType() const;

  std::string Name;
  Use As = Use::Number;
  Missing IfMissing = Missing::Refuse;
  /// What each number must fit; floats may round.
  DataType Type = DataType::F64;
  /// How many values a cell has, and in each innermost list if it has several.
  uint64_t Width = 1;
  int64_t Inner = 1;
  /// What marks a missing cell, if not the usual.
  std::optional<std::vector<std::string>> Marks = std::nullopt;
  /// Unless 0, a cell may have any multiple of this many values up to Width,
  /// and padding fills the rest.
  uint64_t Step = 0;
};

struct TableRequest {
  Selection selection() const;
  /// Everything that the table depends on, but for the file.
  std::string recipe() const;
  /// Where each field starts in a row, and last the row's size.
  std::vector<size_t> offsets() const;

  /// The habits that Layout states.
  Choices stated() const;
  void state(Habit Which, size_t Choice);

  std::vector<Field> Fields;
  abi::Reader::Layout Layout;
  /// See Selection. Such a table has a row for each record.
  bool IsNew = false;
};

/// Each row starts with one: its number in a spreadsheet, and these flags.
using RowTag = uint32_t;
inline constexpr RowTag BlankRow = 1;
/// A row before it has been left out.
inline constexpr RowTag AfterGap = 2;
inline constexpr int RowTagFlags = 2;

/// All but the rows.
struct TableFacts {
  uint64_t Rows = 0;
  uint64_t Dropped = 0;
  /// For each field, its categories in the order of their first rows.
  std::vector<std::vector<std::string>> Names;
  Clues Found;
  std::vector<std::string> Remarks;

  /// Follows the rows.
  void write(Sink &To) const;
};

/// Converts \p File, on all cores if it can be split.
void writeTable(const TableFile &File, const TableRequest &Request, Sink &To);

/// A view of what writeTable() wrote.
class Table : public TableFacts {
public:
  Table(const std::string &Path, SharedBytes Content,
        const TableRequest &Request);

  const std::byte *at(uint64_t Row, size_t Field) const {
    return &Content.Bytes[Row * Offsets.back() + Offsets[Field]];
  }
  RowTag tagOf(uint64_t Row) const {
    return loadUnaligned<RowTag>(&Content.Bytes[Row * Offsets.back()]);
  }
  uint64_t numberOf(uint64_t Row) const { return tagOf(Row) >> RowTagFlags; }
  size_t rowBytes() const { return Offsets.back(); }
  const std::string &path() const { return Found.Path; }

  SharedBytes Content;

private:
  std::vector<size_t> Offsets;
};

/// What is equal for two cells that hold one value, whatever their files'
/// formats and however a number is spelled. A fraction counts as far as f32
/// holds it.
inline uint64_t keyOf(double Number) {
  if (std::abs(Number) > 0x1p24 && std::abs(Number) < 0x1p63) [[unlikely]]
    return static_cast<int64_t>(Number);
  // Every missing number is the one NaN, and -0 is 0.
  return uint64_t{std::bit_cast<uint32_t>(static_cast<float>(Number) + 0.F)}
         << 32;
}
inline uint64_t keyOf(int64_t Whole) {
  return std::abs(static_cast<double>(Whole)) > 0x1p24
             ? Whole
             : keyOf(static_cast<double>(Whole));
}
uint64_t keyOf(std::string_view Category);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_TABLES_TABLE_H
