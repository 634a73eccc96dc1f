/// \file
/// From the bytes of a CSV file to rows of cells.

#ifndef INGOT_RUNTIME_IO_FORMATS_CSVTEXT_H
#define INGOT_RUNTIME_IO_FORMATS_CSVTEXT_H

#include "runtime/io/formats/DataFile.h"

#include <deque>
#include <vector>

namespace ingot::runtime {

/// iconv's name for the encoding of a table, or null if it is UTF-8. Refuses a
/// file that is no text.
const char *findEncoding(const DataFile &File);
void transcode(const DataFile &File, const char *Encoding, Sink &To);

/// \p Text less the blanks around it, no-break spaces included.
std::string_view trim(std::string_view Text);

/// Splits UTF-8 text as RFC 4180 does. Any line ending will do, blanks may
/// surround a cell, and a quote inside a bare cell is only a character.
class RowReader {
public:
  /// A \p Separator of 0 makes each row one cell. \p Row rows precede \p Text.
  RowReader(std::string_view Text, char Separator, uint64_t Row)
      : Rest(Text), Separator(Separator), Row(Row) {}

  bool atEnd() const { return Rest.empty(); }
  /// Reads a row. Returns what is wrong with its last cell, or null.
  const char *next();

  /// Trimmed, and valid until the next row is read.
  const std::vector<std::string_view> &cells() const { return Cells; }
  bool isBlank() const;
  /// The row's number in a spreadsheet.
  uint64_t row() const { return Row; }
  char separator() const { return Separator; }
  std::string_view rest() const { return Rest; }

private:
  const char *readQuoted(std::string_view &Line);

  std::string_view Rest;
  char Separator;
  uint64_t Row;
  std::vector<std::string_view> Cells;
  /// The cells whose doubled quotes have been undone.
  std::deque<std::string> Unescaped;
};

struct Header {
  /// Stands at the row after it.
  RowReader Rows;
  std::vector<std::string> Names;
  /// Where each wanted column is.
  std::vector<size_t> Places;
};

/// Finds the row that names all of \p Wanted, and with it the separator.
Header findHeader(const DataFile &File, std::span<const std::string> Wanted);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_CSVTEXT_H
