/// \file
/// What every format of table gives: rows of cells, in named columns.

#ifndef INGOT_RUNTIME_IO_TABLES_TABLEFILE_H
#define INGOT_RUNTIME_IO_TABLES_TABLEFILE_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/formats/DataFile.h"

namespace ingot::runtime {

struct Cell {
  enum class Kind : uint8_t {
    Null,
    Text,
    Truth,
    Integer,
    Real,
    /// A real of 32 bits or fewer, which stands for its shortest decimal.
    Single,
    List
  };

  static Cell ofText(std::string_view Text) { return {Kind::Text, Text}; }
  static Cell ofInteger(int64_t Value, Kind Is = Kind::Integer) {
    return {Is, {}, Value};
  }
  static Cell ofReal(double Value, Kind Is = Kind::Real,
                     std::string_view Spelling = {}) {
    return {Is, Spelling, 0, Value};
  }

  /// As a CSV file would have it.
  std::string spell() const;

  Kind Is = Kind::Null;
  /// Without blanks around it. A number may have its spelling here.
  std::string_view Text = {};
  /// For a list of lists, the length that the innermost all have, or else -1.
  int64_t Integer = 0;
  double Real = 0;
  /// Of a list: where its items are, however deep, in Rows::Items.
  Range Items = {};
};

/// One thread's way through some rows.
class Rows {
public:
  virtual ~Rows() = default;

  /// Fills in the members, until the next call. False after the last row.
  virtual bool next() = 0;
  /// Where the row after the last one starts, in a file that can be split.
  virtual uint64_t position() const { return 0; }
  /// Throws the row's fault, if it has one.
  void check(std::string_view Path) const;

  /// One for each selected column.
  std::vector<Cell> Cells;
  std::vector<Cell> Items;
  /// As a spreadsheet would number the row.
  uint64_t Number = 0;
  /// Whether all of the row is empty, even the columns that are not selected.
  bool IsEmpty = false;
  /// What keeps the row from being read, if anything, and the column at fault.
  std::string Fault;
  size_t FaultyColumn = 0;

protected:
  void clear() {
    Items.clear();
    Fault.clear();
    FaultyColumn = 0;
  }
  /// Notes that \p List, a cell, holds an innermost list of \p Length.
  static void noteInnerList(Cell &List, int64_t Length) {
    List.Integer = List.Integer == 0 || List.Integer == Length ? Length : -1;
  }
};

/// What to take from a file.
struct Selection {
  std::vector<std::string> Columns;
  abi::Reader::Layout Layout;
  /// Whether the file is one to predict from. Layout describes the training
  /// data, from which it may differ.
  bool IsNew = false;
};

class TableFile {
public:
  virtual ~TableFile() = default;

  /// The rows that start in \p Part of Body, after \p Before others. Any thread
  /// may call it.
  virtual std::unique_ptr<Rows> rows(Range Part, uint64_t Before) const = 0;
  /// The first place from \p Offset on where a row seems to start.
  virtual uint64_t guessStart(uint64_t Offset) const { return Offset; }
  /// The numbers of the rows that `skip` and `footer` leave.
  Range findRecords(const abi::Reader::Layout &Layout) const;

  std::string Path;
  /// The name of the reader for its format.
  const char *Format = "csv";
  /// What was opened, which is not packed. Cells may be views of it.
  std::string_view Content;
  /// All its columns. A nested field is "a.b".
  std::vector<std::string> Names;
  /// The bytes of its rows, or none if those can only be read as a whole.
  Range Body;
  /// The header and what precedes it.
  uint64_t RowsBefore = 0;
  /// Whether "1.250" is as likely to be 1250 as 1.25.
  bool HasSemicolons = false;
  /// What the user should be told of how it is read.
  std::vector<std::string> Remarks;
};

/// Tells the format by content. \p File is what \p Source holds.
std::unique_ptr<TableFile> openTableFile(const Object &Source,
                                         const DataFile &File,
                                         const Selection &Wanted);

/// Whether \p Text starts with an object, or with a list of them.
bool isJson(std::string_view Text);

std::unique_ptr<TableFile> openCsv(const DataFile &File,
                                   const Selection &Wanted);
std::unique_ptr<TableFile> openJson(const DataFile &File,
                                    const Selection &Wanted);
std::unique_ptr<TableFile> openParquet(const DataFile &File,
                                       const Selection &Wanted);

std::string_view trimBlanks(std::string_view Text);

/// \p Text less the blanks around it, no-break spaces included.
inline std::string_view trim(std::string_view Text) {
  auto IsPlain = [](uint8_t Byte) { return Byte > ' ' && Byte < 0x7f; };
  return Text.empty() || (IsPlain(Text.front()) && IsPlain(Text.back()))
             ? Text
             : trimBlanks(Text);
}

/// \p Name without what varies between spellings of one column's name: case,
/// spaces and underscores, and the "#" of numpy.savetxt.
std::string foldName(std::string_view Name);
/// Where each of \p Wanted is among the \p Names of a file. An exact name wins.
/// \p Advice ends the message for one that is not there, or nearly there.
std::vector<size_t> findColumns(const std::string &Path,
                                std::span<const std::string> Names,
                                std::span<const std::string> Wanted,
                                std::string_view Advice = "");

/// "'a.csv', row 7, column 'mass'".
std::string describeCell(std::string_view Path, uint64_t Row,
                         std::string_view Column);
/// The start of a cell's text, in quotes.
std::string quoteCell(std::string_view Text);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_TABLES_TABLEFILE_H
