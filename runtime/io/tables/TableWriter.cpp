/// \file
/// Converts a table of any format, in parts and on all cores.

#include "runtime/io/tables/Table.h"

#include "runtime/io/formats/Compression.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/io/store/Workers.h"
#include "runtime/io/tables/RowEncoder.h"
#include "runtime/support/Cores.h"
#include "runtime/support/Error.h"

#include <condition_variable>
#include <mutex>

namespace ingot::runtime {

namespace {

/// Threads encode the parts of a file, each from where a row seems to start,
/// and take turns to add them to the table. A part that started in the wrong
/// place, or that has failed, is encoded again in its turn, when all before is
/// known.
class TableWriter {
public:
  TableWriter(const TableFile &File, const TableRequest &Request, Sink &To);

  void write();

private:
  static constexpr size_t PartBytes = 1 << 20;
  static constexpr size_t MostEncodedBytes = 16 * PartBytes;

  /// A part, encoded ahead of its turn.
  struct Attempt {
    std::optional<RowEncoder> Encoded;
    uint64_t Rows = 0;
    uint64_t End = 0;
  };

  void attempt(Range Part, Attempt &Into) const;
  void complete(Range Part, Attempt &Tried);
  void encodeInTurn(uint64_t End);
  [[noreturn]] void failWithAdvice(const Error &Failure, Rows &Row) const;
  void append(RowEncoder &Part, uint64_t Shift);
  uint32_t number(size_t Column, const std::string &Name);

  const TableFile &File;
  const TableRequest &Request;
  Sink &To;
  std::vector<size_t> Offsets;
  Range Records;

  /// Where the next row starts, and the rows before it.
  uint64_t Position;
  uint64_t Before;
  bool InGap = false;
  std::vector<Dictionary> Names;
  TableFacts Facts;
};

} // namespace

TableWriter::TableWriter(const TableFile &File, const TableRequest &Request,
                         Sink &To)
    : File(File), Request(Request), To(To), Offsets(Request.offsets()),
      Records(File.findRecords(Request.Layout)), Position(File.Body.First),
      Before(File.RowsBefore), Names(Request.Fields.size()) {
  Facts.Found.Path = File.Path;
  Facts.Found.Columns.resize(Names.size());
  Facts.Remarks = File.Remarks;
}

uint32_t TableWriter::number(size_t Column, const std::string &Name) {
  if (std::optional<uint32_t> Known = Names[Column].find(Name))
    return *Known;
  const std::string &Title = Request.Fields[Column].Name;
  if (!isUtf8(Name))
    throw Error("'{}': column '{}' holds binary data, such as {}, which no "
                "input can hold",
                File.Path, Title, quoteCell(Name));
  uint32_t Id = Names[Column].add(composeAccents(Name));
  if (Id >= limits::Categories)
    throw Error("'{}': column '{}' has more than {} categories, which is the "
                "limit; number them, and read them as numbers",
                File.Path, Title, limits::Categories);
  return Id;
}

/// The part's rows have numbers that are short by \p Shift.
void TableWriter::append(RowEncoder &Part, uint64_t Shift) {
  Facts.Found.add(Part.Found, Shift);
  size_t RowBytes = Offsets.back();
  std::span<std::byte> Bytes = Part.bytes();
  auto Change = [&]<typename T>(size_t At, T, const auto &Next) {
    T Value = Next(loadUnaligned<T>(&Bytes[At]));
    std::memcpy(&Bytes[At], &Value, sizeof(Value));
  };
  for (size_t Row = 0; Row < Bytes.size(); Row += RowBytes)
    Change(Row, RowTag{}, [&](RowTag Tag) {
      return (Tag + (Shift << RowTagFlags)) |
             (std::exchange(InGap, false) ? AfterGap : 0);
    });
  InGap |= Part.EndsInGap;
  for (size_t Column = 0; Column < Names.size(); ++Column) {
    std::vector<float> Ids;
    for (const std::string &Name : Part.Names[Column].names())
      Ids.push_back(static_cast<float>(number(Column, Name)));
    for (size_t Row = 0; !Ids.empty() && Row < Bytes.size(); Row += RowBytes)
      for (size_t At = Offsets[Column]; At < Offsets[Column + 1];
           At += sizeof(float))
        Change(Row + At, float{}, [&](float Id) {
          return std::isnan(Id) ? Id : Ids[static_cast<size_t>(Id)];
        });
  }
  Facts.Rows += Bytes.size() / RowBytes;
  Facts.Dropped += Part.Dropped;
  // Rows that are dropped take time too.
  checkExpansion(File.Path, File.Content.size(),
                 (Facts.Rows + Facts.Dropped) * RowBytes);
  To.add(Bytes.data(), Bytes.size());
}

/// A first or last row that cannot be read may not be meant as one.
void TableWriter::failWithAdvice(const Error &Failure, Rows &Row) const {
  constexpr uint64_t MostMargin = 3;
  uint64_t Number = Row.Number;
  if (Request.IsNew || RowEncoder(File, Request).looksLikeData(Row))
    throw Failure;
  if (Number == Records.First)
    throw Error(
        "{}\n  if this row is no sample, as a row of units is not, give "
        "the reader skip = {}",
        Failure.what(), Number - File.RowsBefore);
  uint64_t Last = Number;
  std::unique_ptr<Rows> Later =
      File.Body.size() == 0
          ? nullptr
          : File.rows({Row.position(), File.Body.End}, Number);
  while (Later && Last < Number + MostMargin && Later->next())
    Last = Later->IsEmpty ? Last : Later->Number;
  if (!Later || Last >= Number + MostMargin)
    throw Failure;
  throw Error("{}\n  if the rows from here on are a footer, give the reader "
              "footer = {}",
              Failure.what(), Last + 1 - Number);
}

void TableWriter::encodeInTurn(uint64_t End) {
  std::unique_ptr<Rows> Row = File.rows({Position, End}, Before);
  std::optional<RowEncoder> Part(std::in_place, File, Request);
  while (Row->next()) {
    // A new file may lack the rows that the training data had there.
    if (!Records.contains(Row->Number) &&
        !(Request.IsNew && Part->looksLikeData(*Row)))
      continue;
    try {
      Part->add(*Row);
    } catch (const Error &Failure) {
      failWithAdvice(Failure, *Row);
    }
    if (Part->bytes().size() + Part->Dropped * Offsets.back() >= PartBytes) {
      append(*Part, 0);
      Part.emplace(File, Request);
    }
  }
  append(*Part, 0);
  Position = Row->position();
  Before = Row->Number;
}

void TableWriter::attempt(Range Part, Attempt &Into) const {
  try {
    RowEncoder &Encoded = Into.Encoded.emplace(File, Request);
    std::unique_ptr<Rows> Row = File.rows(Part, 0);
    while (Row->next()) {
      Encoded.add(*Row);
      if (Encoded.bytes().size() > MostEncodedBytes)
        return Into.Encoded.reset();
    }
    Into.Rows = Row->Number;
    Into.End = Row->position();
  } catch (const Error &) {
    Into.Encoded.reset();
  }
}

void TableWriter::complete(Range Part, Attempt &Tried) {
  if (!Tried.Encoded || Part.First != Position ||
      !Records.contains(Before + 1) || !Records.contains(Before + Tried.Rows))
    return encodeInTurn(Part.End);
  append(*Tried.Encoded, Before);
  Position = Tried.End;
  Before += Tried.Rows;
}

void TableWriter::write() {
  std::vector<uint64_t> Cuts = {File.Body.First};
  do
    Cuts.push_back(
        File.guessStart(std::min(Cuts.back() + PartBytes, File.Body.End)));
  while (Cuts.back() < File.Body.End);

  std::mutex Mutex;
  std::condition_variable_any Changed;
  size_t Turn = 0;
  auto Work = [&](size_t I) {
    Range Part = {Cuts[I], Cuts[I + 1]};
    Attempt Tried;
    if (I != 0)
      attempt(Part, Tried);
    std::unique_lock Lock(Mutex);
    if (!Changed.wait(Lock, obeyedToken(), [&] { return Turn == I; }))
      return;
    complete(Part, Tried);
    ++Turn;
    Changed.notify_all();
  };
  forEachAtOnce(Cuts.size() - 1, Work, usableCores() + 2);

  for (const Dictionary &Column : Names)
    Facts.Names.emplace_back(Column.names().begin(), Column.names().end());
  Facts.write(To);
}

void writeTable(const TableFile &File, const TableRequest &Request, Sink &To) {
  TableWriter(File, Request, To).write();
}

} // namespace ingot::runtime
