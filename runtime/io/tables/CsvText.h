/// \file
/// From the text of a CSV file to rows of cells.

#ifndef INGOT_RUNTIME_IO_TABLES_CSVTEXT_H
#define INGOT_RUNTIME_IO_TABLES_CSVTEXT_H

#include "runtime/io/tables/TableFile.h"

#include <deque>

namespace ingot::runtime {

/// Splits UTF-8 text as RFC 4180 does. Any line ending will do, blanks may
/// surround a cell, and a quote inside a bare cell is only a character.
class Splitter {
public:
  /// A \p Separator of 0 makes each row one cell, and a space stands for any
  /// run of spaces and tabs.
  Splitter(std::string_view Text, char Separator)
      : Rest(Text), Separator(Separator) {}

  Splitter(const Splitter &) = delete;
  Splitter &operator=(const Splitter &) = delete;
  ~Splitter() = default;

  bool atEnd() const { return Rest.empty(); }
  /// Reads a row. Returns what is wrong with its last cell, or null. A row that
  /// is at fault ends with its first line.
  const char *next();
  /// Reads the last row's first line again, with quotes as any character.
  const char *againWithoutQuotes();

  /// Trimmed, and valid until the next row is read.
  std::span<const std::string_view> cells() const { return Cells; }
  /// The row as the file has it, less its line end.
  std::string_view text() const { return Row; }
  bool hasQuotes() const { return HasQuotes; }
  bool spansLines() const { return SpansLines; }
  bool isBlank() const {
    // DOS ends a file with a control-Z.
    return std::ranges::all_of(Cells, [](std::string_view Cell) {
      return Cell.empty() || (Cell.front() == '\x1a' && Cell.size() == 1);
    });
  }
  std::string_view rest() const { return Rest; }

private:
  bool splitQuickly();
  const char *split(bool MayQuote);
  const char *splitCells(std::string_view &Line, bool MayQuote);
  const char *readQuoted(std::string_view &Line);
  bool separates(char Byte) const {
    return Byte == Separator || (Separator == ' ' && Byte == '\t');
  }
  void endRow(size_t Length);

  std::string_view Rest;
  char Separator;
  std::string_view Row;
  bool HasQuotes = false;
  bool SpansLines = false;
  /// The start of Room.
  std::span<const std::string_view> Cells;
  std::vector<std::string_view> Room;
  /// The cells whose doubled quotes have been undone.
  std::deque<std::string> Unescaped;
};

/// \p Text up to its first line end, and all after that end.
std::string_view firstLine(std::string_view Text);
std::string_view afterLine(std::string_view Text);

struct Header {
  char Separator = 0;
  std::vector<std::string> Names;
  /// Where each wanted column is.
  std::vector<size_t> Places;
  /// The text after it, and the rows that precede that.
  std::string_view Body;
  uint64_t Rows = 0;
};

/// Finds the row that names all the wanted columns, or takes the names that are
/// given, and finds the separator.
Header findHeader(const DataFile &File, const Selection &Wanted);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_TABLES_CSVTEXT_H
