/// \file
/// A Parquet file as a table, through DuckDB.

#include "runtime/io/tables/TableFile.h"

#include "runtime/io/formats/Limits.h"
#include "runtime/io/store/Cache.h"
#include "runtime/io/tables/DuckDb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fcntl.h>
#include <fmt/format.h>

namespace ingot::runtime {

namespace {

using Handle = DuckDb::Handle;
using Type = DuckDb::Type;

/// A column, or a field of one, that holds no record.
struct Leaf {
  /// How SQL names it.
  std::string Path;
  /// The lists around its values.
  size_t Depth = 0;
  Type Stored;
};

class Parquet final : public TableFile {
public:
  Parquet(const DataFile &Whole, const Selection &Wanted);

  std::unique_ptr<Rows> rows(Range, uint64_t) const override;

  const DuckDb &Db;
  SharedBytes Bytes;
  /// DuckDB reads only paths, and would take one with a bracket for a glob.
  std::unique_ptr<File> Open;
  std::vector<Leaf> Selected;
  std::string Select;

private:
  void addLeaves(Handle Own, const std::string &Name, Leaf Place);

  std::vector<Leaf> Leaves;
};

class Query {
public:
  Query(const Parquet &Table, const std::string &Columns);
  Query(const Query &) = delete;
  Query &operator=(const Query &) = delete;
  ~Query() { Table.Db.DestroyResult(&Result); }

  /// Throws what DuckDB has said, if anything.
  void check(const char *Complaint) const;

  const Parquet &Table;
  DuckDb::Owned Connection, Statement;
  DuckDb::Result Result;
};

class ParquetRows final : public Rows {
public:
  explicit ParquetRows(const Parquet &Table)
      : Db(Table.Db), Answer(Table, Table.Select), Chunk(Db.DestroyChunk),
        Columns(Table.Selected.size()) {
    Cells.resize(Columns.size());
  }

  bool next() override;

private:
  /// One vector of a chunk.
  struct Level {
    const void *Data;
    const uint64_t *Valid;

    bool has(uint64_t At) const {
      return !Valid || (Valid[At / 64] >> At % 64 & 1) != 0;
    }
    template <typename T>
    const T &at(uint64_t At) const {
      return static_cast<const T *>(Data)[At];
    }
  };

  bool fetch();
  static Cell readValue(const Level &From, Type Stored, uint64_t At);
  void addItems(std::span<const Level> Levels, Type Stored, uint64_t At,
                Cell &List, bool IsInner);

  const DuckDb &Db;
  Query Answer;
  DuckDb::Owned Chunk;
  /// For each column, its lists from the outside in, and then its values.
  std::vector<std::vector<Level>> Columns;
  uint64_t Row = 0;
  uint64_t RowCount = 0;
};

} // namespace

static bool isSmallInteger(Type Stored) {
  return Stored >= Type::TinyInt && Stored <= Type::UInteger;
}

/// Those that only their digits hold exactly.
static bool isSpelledNumber(Type Stored) {
  return Stored == Type::UBigInt || Stored == Type::HugeInt ||
         Stored == Type::UHugeInt || Stored == Type::Decimal;
}

/// What values are cast to. Dates become text, and are read as text is.
static const char *castFor(Type Stored) {
  switch (Stored) {
  case Type::Boolean:
    return "BOOLEAN";
  case Type::Float:
    return "FLOAT";
  case Type::Double:
    return "DOUBLE";
  case Type::Blob:
    return "BLOB";
  default:
    return isSmallInteger(Stored) ? "BIGINT" : "VARCHAR";
  }
}

static const char *nameIfUnusable(Type Stored) {
  switch (Stored) {
  case Type::Struct:
    return "list of structs";
  case Type::Map:
    return "map";
  case Type::Union:
    return "union";
  case Type::Interval:
    return "interval";
  default:
    return nullptr;
  }
}

static std::string quoteName(std::string_view Name) {
  return fmt::format("\"{}\"", fmt::join(split(Name, '"'), "\"\""));
}

Query::Query(const Parquet &Table, const std::string &Columns)
    : Table(Table), Connection(Table.Db.Disconnect),
      Statement(Table.Db.DestroyPrepared) {
  const DuckDb &Db = Table.Db;
  std::string Text = fmt::format(
      "SELECT {} FROM read_parquet(?, hive_partitioning = false) AS t",
      Columns);
  std::string Path = fmt::format("/proc/self/fd/{}", Table.Open->descriptor());
  if (Db.Connect(Db.Database, &Connection.Value) != 0)
    check("it gives no connection");
  if (Db.Prepare(Connection.Value, Text.c_str(), &Statement.Value) != 0)
    check(Db.PrepareError(Statement.Value));
  Db.BindText(Statement.Value, 1, Path.c_str());
  if (Db.Execute(Statement.Value, &Result) == 0)
    return;
  std::string Complaint = Db.ResultError(&Result);
  Db.DestroyResult(&Result);
  check(Complaint.c_str());
}

void Query::check(const char *Complaint) const {
  if (Complaint)
    throw Error("'{}' is a Parquet file that is truncated or damaged; DuckDB "
                "says: {}",
                Table.Path, split(Complaint, '\n').front());
}

/// The file itself if it lies on a disk as it is, and otherwise a copy.
static std::unique_ptr<File> openByName(const DataFile &Content) {
  std::error_code Ignored;
  if (std::filesystem::file_size(Content.Path, Ignored) ==
      Content.Content.Bytes.size())
    return std::make_unique<File>(Content.Path, O_RDONLY);
  std::unique_ptr<File> Copy = Cache().openScratch();
  Content.Content.forEachPiece([&](auto Piece) { Copy->write(Piece); });
  return Copy;
}

void Parquet::addLeaves(Handle Own, const std::string &Name, Leaf Place) {
  DuckDb::Owned Held(Db.DestroyType, Own);
  Place.Stored = Db.TypeId(Own);
  if (Place.Stored == Type::List && Place.Depth < limits::Nesting) {
    ++Place.Depth;
    return addLeaves(Db.ItemType(Own), Name, Place);
  }
  if (Place.Stored != Type::Struct || Place.Depth != 0) {
    Names.push_back(Name);
    Leaves.push_back(std::move(Place));
    return;
  }
  for (uint64_t I = 0; I < Db.FieldCount(Own); ++I) {
    std::unique_ptr<char, void (*)(void *)> Field(Db.FieldName(Own, I),
                                                  Db.Free);
    addLeaves(
        Db.FieldType(Own, I), Name + "." + Field.get(),
        {fmt::format("({}).{}", Place.Path, quoteName(Field.get())), 0, {}});
  }
}

Parquet::Parquet(const DataFile &Whole, const Selection &Wanted)
    : Db(DuckDb::get(Whole.Path)), Bytes(Whole.Content),
      Open(openByName(Whole)) {
  Path = Whole.Path;
  Content = asText(Bytes.Bytes);
  Format = "parquet";
  Query All(*this, "*");
  for (uint64_t I = 0; I < Db.ColumnCount(&All.Result); ++I) {
    std::string Name = Db.ColumnName(&All.Result, I);
    addLeaves(Db.ColumnType(&All.Result, I), Name,
              {"t." + quoteName(Name), 0, {}});
  }
  for (size_t Place : findColumns(Path, Names, Wanted.Columns)) {
    const Leaf &Own = Selected.emplace_back(Leaves[Place]);
    if (const char *Name = nameIfUnusable(Own.Stored))
      throw Error("'{}': column '{}' has the type {}, which no input can hold",
                  Path, Names[Place], Name);
    Select += fmt::format(
        "{}CAST({} AS {}{})", Select.empty() ? "" : ", ", Own.Path,
        castFor(Own.Stored),
        fmt::join(std::vector<std::string_view>(Own.Depth, "[]"), ""));
  }
  // Only columns that can be selected count as its own.
  for (size_t Place = Leaves.size(); Place-- > 0;)
    if (nameIfUnusable(Leaves[Place].Stored))
      Names.erase(Names.begin() + static_cast<ptrdiff_t>(Place));
}

std::unique_ptr<Rows> Parquet::rows(Range, uint64_t) const {
  return std::make_unique<ParquetRows>(*this);
}

bool ParquetRows::fetch() {
  Db.DestroyChunk(&Chunk.Value);
  Chunk.Value = Db.FetchChunk(Answer.Result);
  if (!Chunk.Value) {
    Answer.check(Db.ResultError(&Answer.Result));
    return false;
  }
  Row = 0;
  RowCount = Db.ChunkSize(Chunk.Value);
  for (size_t I = 0; I < Columns.size(); ++I) {
    Columns[I].clear();
    for (Handle Vector = Db.ChunkVector(Chunk.Value, I);;
         Vector = Db.ItemVector(Vector)) {
      Columns[I].push_back({Db.VectorData(Vector), Db.VectorValidity(Vector)});
      if (Columns[I].size() > Answer.Table.Selected[I].Depth)
        break;
    }
  }
  return true;
}

Cell ParquetRows::readValue(const Level &From, Type Stored, uint64_t At) {
  if (!From.has(At))
    return {};
  if (isSmallInteger(Stored))
    return Cell::ofInteger(From.at<int64_t>(At));
  if (Stored == Type::Double)
    return Cell::ofReal(From.at<double>(At));
  if (Stored == Type::Float)
    return Cell::ofReal(From.at<float>(At), Cell::Kind::Single);
  if (Stored == Type::Boolean)
    return Cell::ofInteger(From.at<uint8_t>(At), Cell::Kind::Truth);
  std::string_view Text = From.at<DuckDb::String>(At).text();
  if (!isSpelledNumber(Stored))
    return Cell::ofText(trim(Text));
  if (std::optional<int64_t> Whole = parseNumber<int64_t>(Text))
    return Cell::ofInteger(*Whole);
  return Cell::ofReal(parseNumber<double>(Text).value_or(0), Cell::Kind::Real,
                      Text);
}

void ParquetRows::addItems(std::span<const Level> Levels, Type Stored,
                           uint64_t At, Cell &List, bool IsInner) {
  if (Levels.size() == 1 || !Levels.front().has(At))
    return Items.push_back(readValue(Levels.front(), Stored, At));
  auto [Offset, Length] = Levels.front().at<DuckDb::ListEntry>(At);
  if (IsInner && Levels.size() == 2)
    noteInnerList(List, static_cast<int64_t>(Length));
  for (uint64_t I = 0; I < Length; ++I)
    addItems(Levels.subspan(1), Stored, Offset + I, List, true);
}

bool ParquetRows::next() {
  while (Row == RowCount)
    if (!fetch())
      return false;
  clear();
  for (size_t I = 0; I < Columns.size(); ++I) {
    Type Stored = Answer.Table.Selected[I].Stored;
    if (Columns[I].size() == 1 || !Columns[I].front().has(Row)) {
      Cells[I] = readValue(Columns[I].front(), Stored, Row);
      continue;
    }
    Cells[I] = {Cell::Kind::List, {}, 0, 0, {Items.size(), 0}};
    addItems(Columns[I], Stored, Row, Cells[I], false);
    Cells[I].Items.End = Items.size();
  }
  ++Row;
  ++Number;
  return true;
}

std::unique_ptr<TableFile> openParquet(const DataFile &File,
                                       const Selection &Wanted) {
  return std::make_unique<Parquet>(File, Wanted);
}

} // namespace ingot::runtime
