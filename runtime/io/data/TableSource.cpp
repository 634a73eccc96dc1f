#include "runtime/io/data/TableSource.h"

#include "runtime/io/data/Column.h"
#include "runtime/io/data/Order.h"
#include "runtime/io/data/TableSamples.h"
#include "runtime/io/formats/CsvText.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ingot::runtime {
namespace {

/// Welford's running mean and variance.
struct Moments {
  void add(double Value) {
    double Step = Value - Mean;
    Mean += Step / ++Count;
    Squares += Step * (Value - Mean);
  }

  double Count = 0;
  double Mean = 0;
  double Squares = 0;
};

/// What passes over all the files find out.
class Survey {
public:
  Survey(std::span<const Object> Files, const TableRequest &Request);

  /// Each call of a loader reads a pipe again, so a lone file is kept.
  SharedBytes load(size_t File) const {
    return Lone ? *Lone : Load(Files[File]);
  }
  Coding learn(const abi::Reader &Reader, size_t FirstField, double Held);
  /// Whether \p Code numbers all the categories of a reader.
  bool covers(const Coding &Code, size_t FirstField) const;

  Lookahead::Loader Load;
  uint64_t Rows = 0;
  uint64_t Dropped = 0;

private:
  void measure(double Held);

  std::span<const Object> Files;
  std::optional<SharedBytes> Lone;
  /// For each field.
  std::vector<std::set<std::string, std::less<>>> Names;
  std::vector<Moments> Numbers;
};

} // namespace

static DataFile openAsUtf8(const Object &File) {
  DataFile Text = openDataFile(File);
  const char *Encoding = findEncoding(Text);
  if (!Encoding)
    return Text;
  return checkDataFile(File.Name,
                       convertInCache(File, "utf-8 1", [&](Sink &To) {
                         transcode(Text, Encoding, To);
                       }));
}

Survey::Survey(std::span<const Object> Files, const TableRequest &Request)
    : Load([Request](const Object &File) {
        return convertInCache(File, Request.recipe(), [&](Sink &To) {
          writeTable(openAsUtf8(File), Request, To);
        });
      }),
      Files(Files), Names(Request.Fields.size()) {
  Lookahead Ahead(Load);
  if (Files.size() == 1)
    Lone = Load(Files.front());
  else
    Ahead.announce(Files);
  for (const Object &File : Files) {
    Table Cells(File.Name, Lone ? *Lone : Ahead.take(File), Names.size());
    Rows += Cells.Rows;
    Dropped += Cells.Dropped;
    for (size_t Field = 0; Field < Names.size(); ++Field) {
      for (std::string_view Name : Cells.Names[Field])
        Names[Field].emplace(Name);
      if (Names[Field].size() > limits::Categories)
        throw Error("with '{}', column '{}' has more than {} categories, which "
                    "is the limit",
                    File.Name, Request.Fields[Field].Name, limits::Categories);
    }
  }
  if (Rows == 0 && Dropped == 0)
    throw Error("'{}' has a header but no rows", nameAll(Files));
  if (Rows == 0)
    throw Error("each of the {} rows of '{}' lacks a value, so missing = "
                "\"drop\" leaves none",
                Dropped, nameAll(Files));
}

void Survey::measure(double Held) {
  Numbers.resize(Names.size());
  uint64_t HeldRows = Held > 0 ? Holdout::count(Rows, Held) : 0;
  if (HeldRows >= Rows) // Making the sets reports this.
    HeldRows = 0;
  Holdout Split(Rows, HeldRows);
  uint64_t Passed = 0;
  uint64_t Number = 0;
  for (size_t File = 0; File < Files.size(); ++File) {
    Table Cells(Files[File].Name, load(File), Names.size());
    PageReleaser Pages(Cells.Content);
    for (uint64_t Row = 0; Row < Cells.Rows; ++Row, ++Number) {
      Pages.reach(Cells.offsetOf(Row));
      if (Passed < HeldRows && Split.heldRow(Passed) == Number) {
        ++Passed;
        continue;
      }
      for (size_t Field = 0; Field < Names.size(); ++Field)
        if (double Value = Cells.value(Row, Field); !std::isnan(Value))
          Numbers[Field].add(Value);
    }
  }
}

/// By value if all are numbers, so that 2 precedes 10, or else by code point.
static std::vector<std::string>
sortCategories(const std::set<std::string, std::less<>> &Names) {
  std::set<std::pair<double, std::string>> ByValue;
  for (const std::string &Name : Names) {
    std::optional<double> Value = parseNumber<double>(Name);
    if (!Value || !std::isfinite(*Value))
      return {Names.begin(), Names.end()};
    ByValue.emplace(*Value, Name);
  }
  std::vector<std::string> Sorted;
  Sorted.reserve(Names.size());
  for (const auto &[Value, Name] : ByValue)
    Sorted.push_back(Name);
  return Sorted;
}

static void warnOfTwins(std::span<const std::string> Names,
                        std::string_view Column, std::string_view Path) {
  std::map<std::string, const std::string *> Spellings;
  for (const std::string &Name : Names) {
    std::string Key = foldCase(Name);
    if (std::optional<double> Value = parseNumber<double>(Name))
      Key = fmt::format("{}", *Value);
    if (auto [First, IsNew] = Spellings.emplace(Key, &Name); !IsNew)
      return warn(fmt::format("'{}', column '{}': {:?} and {:?} are two "
                              "categories; if they are one, spell them alike",
                              Path, Column, *First->second, Name));
  }
}

static bool needsMeans(const abi::Reader &Reader) {
  return Reader.standardize() || Reader.missing() == abi::Reader::MEAN;
}

Coding Survey::learn(const abi::Reader &Reader, size_t FirstField,
                     double Held) {
  if (needsMeans(Reader) && Numbers.empty())
    measure(Held);
  Coding Code;
  for (const std::string &Column : Reader.columns()) {
    size_t Field = FirstField + Code.Columns.size();
    Code.Columns.push_back(Column);
    if (Reader.categories())
      warnOfTwins(Code.Categories.emplace_back(sortCategories(Names[Field])),
                  Column, nameAll(Files));
    if (!needsMeans(Reader))
      continue;
    const Moments &Seen = Numbers[Field];
    if (Seen.Count == 0 || !std::isfinite(Seen.Squares))
      throw Error("column '{}' of '{}' has no mean: {}", Column, nameAll(Files),
                  Seen.Count == 0 ? "it is empty in every training row"
                                  : "its numbers are too large");
    Code.Means.push_back(Seen.Mean);
    if (double Deviation = std::sqrt(Seen.Squares / Seen.Count);
        Reader.standardize())
      Code.Deviations.push_back(Deviation > 0 ? Deviation : 1);
  }
  return Code;
}

bool Survey::covers(const Coding &Code, size_t FirstField) const {
  for (const std::vector<std::string> &Known : Code.Categories) {
    std::set<std::string, std::less<>> Sorted(Known.begin(), Known.end());
    if (!std::ranges::includes(Sorted, Names[FirstField++]))
      return false;
  }
  return true;
}

static TableRequest makeRequest(std::span<const TableUse> Uses, Purpose For) {
  TableRequest Request;
  for (auto [Reader, Input] : Uses) {
    if (arrayBytes(DataType::U8, sampleShape(*Input)) !=
            static_cast<uint64_t>(Reader->columns_size()) ||
        Reader->columns().empty())
      throw Error("invalid program: input '{}' does not fit its columns",
                  Input->name());
    if (!Reader->decimal().empty()) {
      if (Request.Decimal != 0 && Request.Decimal != Reader->decimal().front())
        throw Error("the readers of one file disagree on `decimal`");
      Request.Decimal = Reader->decimal().front();
    }
    auto IfMissing = Field::Missing::Keep;
    if (Reader->missing() == abi::Reader::REFUSE)
      IfMissing = Field::Missing::Refuse;
    if (Reader->missing() == abi::Reader::DROP && For != Purpose::Prediction)
      IfMissing = Field::Missing::Drop;
    for (const std::string &Column : Reader->columns())
      Request.Fields.push_back(
          {Column, Reader->categories(), IfMissing,
           Reader->standardize() ? DataType::F64 : typeOf(*Input)});
  }
  return Request;
}

/// Whether \p Code was learned by a reader like \p Reader. Validation may call
/// the columns something else.
static bool suits(const Coding &Code, const abi::Reader &Reader, Purpose For) {
  bool Columns = For == Purpose::Validation
                     ? std::ssize(Code.Columns) == Reader.columns_size()
                     : std::ranges::equal(Code.Columns, Reader.columns());
  return Columns && Code.Categories.empty() != Reader.categories() &&
         Code.Deviations.empty() != Reader.standardize() &&
         !(needsMeans(Reader) && Code.Means.empty());
}

static Coding chooseCoding(const TableUse &Use, size_t FirstField, Survey &All,
                           Purpose For, double Held, Learned &Known) {
  const abi::Reader &Reader = *Use.Reader;
  const std::string &Input = Use.Input->name();
  bool Trains = For == Purpose::Training || For == Purpose::Retraining;
  std::optional<Coding> Saved = findCoding(Known, Input);
  if (Saved && suits(*Saved, Reader, For) &&
      (For != Purpose::Retraining || Reader.extra_category() ||
       All.covers(*Saved, FirstField)))
    return *Saved;
  if (!Trains && (needsMeans(Reader) || Reader.categories())) {
    if (For == Purpose::Prediction)
      throw Error("the weights lack the {} of input '{}'; give --weights that "
                  "this model's training saved",
                  Reader.categories() ? "categories" : "means", Input);
    if (Saved)
      throw Error("validation needs {} for input '{}', which its training "
                  "reader does not learn; give both readers the same settings",
                  Reader.categories() ? "categories" : "means", Input);
  }
  Coding Code = All.learn(Reader, FirstField, Held);
  if (Trains && Saved)
    note(fmt::format("what the weights hold for input '{}' does not suit this "
                     "data, so it is learned anew",
                     Input));
  if (Trains)
    saveCoding(Known, Input, Code);
  return Code;
}

std::shared_ptr<Shards> openTables(std::vector<Object> Files,
                                   std::span<const TableUse> Uses, Purpose For,
                                   double Held, Learned &Known) {
  TableRequest Request = makeRequest(Uses, For);
  Survey All(Files, Request);
  std::string Remedy =
      For == Purpose::Training
          ? "to learn this data's categories, start the layers that depend on "
            "them afresh with --fresh"
          : "correct the cell, or train with unknown = \"extra\"";
  std::vector<std::shared_ptr<const TableReading>> Readings;
  size_t Fields = 0;
  for (const TableUse &Use : Uses) {
    Readings.push_back(std::make_shared<TableReading>(
        Use.Reader, Use.Input, Fields,
        chooseCoding(Use, Fields, All, For, Held, Known), Remedy));
    Fields += Use.Reader->columns_size();
  }

  auto Set = std::make_shared<Shards>(
      Files, All.Load, [=](const Object &File, SharedBytes Content) {
        auto Cells =
            std::make_shared<Table>(File.Name, std::move(Content), Fields);
        OpenShard Open;
        Open.Length = Cells->Rows;
        for (const auto &How : Readings)
          Open.Results.push_back(std::make_unique<TableSamples>(Cells, How));
        return Open;
      });
  for (size_t File = 0; File < Files.size(); ++File)
    Set->addNext(All.load(File));
  Set->Dropped = All.Dropped;
  if (All.Dropped != 0)
    note(fmt::format("dropped {} of the {} rows of '{}' for missing values",
                     All.Dropped, All.Rows + All.Dropped, Set->Path));
  return Set;
}

} // namespace ingot::runtime
