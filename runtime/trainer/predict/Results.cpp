#include "runtime/trainer/predict/Results.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/formats/Array.h"
#include "runtime/io/formats/DataFile.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/predict/Cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace fs = std::filesystem;

namespace ingot::runtime {

void Results::append(std::string_view Bytes) {
  constexpr size_t BufferBytes = 1 << 16;
  if (Pending.size() + Bytes.size() > BufferBytes)
    flush();
  if (Bytes.size() > BufferBytes)
    Out.write(std::as_bytes(std::span(Bytes)));
  else
    Pending += Bytes;
}

void Results::flush() {
  Out.write(std::as_bytes(std::span(Pending)));
  Pending.clear();
}

void Results::commit() {
  flush();
  Out.commit();
}

static std::string npyType(DataType Type) {
  if (sizeOf(Type) == 1)
    return Type == DataType::Bool ? "|b1" : "|u1";
  return fmt::format("<{}{}", isFloat(Type) ? 'f' : 'i', sizeOf(Type));
}

static bool isAscii(std::string_view Text) {
  return std::ranges::all_of(Text,
                             [](unsigned char Byte) { return Byte < 0x80; });
}

/// The shortest text that reads back as the same value in its own type.
static std::string numberCell(DataType Type, const std::byte *Element) {
  if (!isFloat(Type))
    return formatElement(Type, Element);
  float Number = 0;
  convert(Type, Element, DataType::F32, reinterpret_cast<std::byte *>(&Number),
          1);
  // A spreadsheet would take "-inf" or "-nan" for a formula.
  if (std::isnan(Number))
    return "nan";
  return std::isinf(Number) ? textCell(fmt::to_string(Number))
                            : fmt::to_string(Number);
}

namespace {

class NpyResults final : public Results {
public:
  NpyResults(const fs::path &Path, const Decoder &Code, uint64_t Rows)
      : Results(Path), Code(Code) {
    std::string Header = fmt::format(
        "{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {})}}",
        npyType(Code.type()), Rows, fmt::join(Code.shape(), ", "));
    // The elements start at a multiple of 64.
    size_t Before = NpyMagic.size() + 4;
    Header.resize((Before + Header.size()) / 64 * 64 + 63 - Before, ' ');
    Header += '\n';
    auto Length = static_cast<uint16_t>(Header.size());
    append(NpyMagic);
    append({"\1\0", 2});
    append(asText(std::as_bytes(std::span(&Length, 1))));
    append(Header);
  }

  void add(uint64_t Row, std::span<const std::byte> Values) override {
    if (!Values.empty())
      return append(asText(Values));
    // All ones are NaN or -1.
    if (sizeOf(Code.type()) == 1)
      throw Error("row {} (counting from 0) has no result, which an array of "
                  "{} cannot show; write a .csv file",
                  Row, nameOf(Code.type()));
    append(std::string(Code.elements() * sizeOf(Code.type()), '\xff'));
  }

private:
  const Decoder &Code;
};

class CsvResults final : public Results {
public:
  CsvResults(const fs::path &Path, const Decoder &Code, uint64_t Rows,
             RowNames Files)
      : Results(Path), Code(Code), Names(std::move(Files)),
        Numbers(Code.choices() == 0 || Code.hasScores() ? Code.elements() : 0) {
    // Without it, Excel reads UTF-8 as the locale's old encoding.
    if (!hasOnlyAscii(Rows))
      append(ByteOrderMark);
    if (Names)
      addCell("file");
    for (size_t I = 0; I < Code.choices(); ++I)
      addCell(textCell(Code.nameChoice(I)));
    for (size_t I = 0; I < Numbers; ++I)
      addCell(textCell(Code.nameElement(I)));
    endLine();
  }

  void add(uint64_t Row, std::span<const std::byte> Values) override {
    if (Names)
      addCell(textCell(Names(Row)));
    for (size_t I = 0; I < Code.choices(); ++I)
      addCell(Values.empty() ? "" : textCell(Code.choose(Values, I)));
    for (size_t I = 0; I < Numbers; ++I)
      addCell(Values.empty()
                  ? ""
                  : numberCell(Code.type(), &Values[I * sizeOf(Code.type())]));
    endLine();
  }

private:
  bool hasOnlyAscii(uint64_t Rows) const {
    bool Holds = isAscii(Code.nameElement(0)) &&
                 std::ranges::all_of(Code.coding().Columns, isAscii);
    for (const std::vector<std::string> &Classes : Code.coding().Categories)
      Holds &= std::ranges::all_of(Classes, isAscii);
    for (uint64_t Row = 0; Names && Holds && Row < Rows; ++Row)
      Holds = isAscii(Names(Row));
    return Holds;
  }

  void addCell(std::string_view Cell) {
    if (Cells++ != 0)
      append(",");
    append(Cell);
    IsEmptyLine = Cells == 1 && Cell.empty();
  }

  /// Readers skip an empty line, which would shift all later rows.
  void endLine() {
    append(IsEmptyLine ? "\"\"\n" : "\n");
    Cells = 0;
  }

  const Decoder &Code;
  RowNames Names;
  size_t Numbers;
  /// Of the line in progress.
  size_t Cells = 0;
  bool IsEmptyLine = false;
};

} // namespace

static std::string extensionOf(const fs::path &Path) {
  return abi::lowered(Path.extension().string());
}

void Results::checkPath(const fs::path &Path) {
  if (Path.empty())
    throw UsageError("name the file to write: -o OUT.npy or -o OUT.csv");
  if (extensionOf(Path) != ".npy" && extensionOf(Path) != ".csv")
    throw UsageError("-o takes a file that ends in .npy or .csv, not '{}'",
                     Path.string());
}

std::unique_ptr<Results> Results::open(const fs::path &Path,
                                       const Decoder &Code, uint64_t Rows,
                                       RowNames Names) {
  if (extensionOf(Path) == ".npy")
    return std::make_unique<NpyResults>(Path, Code, Rows);
  return std::make_unique<CsvResults>(Path, Code, Rows, std::move(Names));
}

} // namespace ingot::runtime
