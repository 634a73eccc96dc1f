#include "runtime/io/data/TableSource.h"

#include "runtime/io/data/Means.h"
#include "runtime/io/data/TableSurvey.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::runtime {

using TableReader = abi::Reader::Table;
using ReadingList = std::vector<std::shared_ptr<TableReading>>;

void mergeLayout(abi::Reader::Layout &Layout,
                 const abi::Reader::Layout &Stated) {
  auto Check = [](const char *Name, bool BothSay, bool Agree) {
    if (BothSay && !Agree)
      throw Error("the readers of one file disagree on `{}`", Name);
  };
  Check("encoding", Layout.has_encoding() && Stated.has_encoding(),
        Layout.encoding() == Stated.encoding());
  Check("decimal", Layout.has_decimal() && Stated.has_decimal(),
        Layout.decimal() == Stated.decimal());
  Check("dates", Layout.has_dates() && Stated.has_dates(),
        Layout.dates() == Stated.dates());
  Check("skip", Layout.has_skip() && Stated.has_skip(),
        Layout.skip() == Stated.skip());
  Check("footer", Layout.has_footer() && Stated.has_footer(),
        Layout.footer() == Stated.footer());
  Check("header", !Layout.header().empty() && !Stated.header().empty(),
        std::ranges::equal(Layout.header(), Stated.header()));
  if (!Stated.header().empty())
    Layout.clear_header();
  Layout.MergeFrom(Stated);
}

static bool needsMeans(const TableReader &Reader) {
  return Reader.standardize() || Reader.missing() == TableReader::MEAN;
}

/// Adds the fields of one reader to \p Request.
static std::shared_ptr<TableReading> addFields(const TableUse &Use,
                                               TableRequest &Request) {
  const TableReader &Reader = *Use.Reader;
  uint64_t Elements = Use.Into.elements();
  if (Reader.columns().empty() || Elements == 0 ||
      Elements % Reader.columns_size() != 0)
    throw Error("invalid program: input '{}' does not fit its columns",
                Use.Into.Input);
  Field Each;
  Each.As = Reader.categories() ? Field::Use::Category : Field::Use::Number;
  if (Reader.missing() == TableReader::DROP)
    Each.IfMissing =
        Request.IsNew ? Field::Missing::Blank : Field::Missing::Drop;
  else if (Reader.missing() != TableReader::REFUSE)
    Each.IfMissing = Field::Missing::Keep;
  Each.Type = Reader.standardize() ? DataType::F64 : Use.Into.Type;
  Each.Width = Elements / Reader.columns_size();
  Each.Inner = Use.Into.Shape.empty() ? 1 : Use.Into.Shape.back();
  Each.Step = Use.Into.Varies ? Use.Into.placeElements() : 0;
  if (Reader.has_missing_marks())
    Each.Marks.emplace(Reader.missing_marks().texts().begin(),
                       Reader.missing_marks().texts().end());
  auto Reading = std::make_shared<TableReading>(
      Reader, Use.Into, Request.Fields.size(), Each.Width, Each.storedType());
  for (const std::string &Column : Reader.columns())
    Request.Fields.emplace_back(Each).Name = Column;
  return Reading;
}

/// All but its means.
static Coding learnCoding(const TableReading &How, const TableSurvey &All,
                          const std::string &Path) {
  Coding Code;
  Code.Width = How.Width;
  Code.Habits = All.Habits;
  for (const std::string &Column : How.Reader.columns()) {
    size_t Field = How.FirstField + Code.Columns.size();
    if (!All.FirstDate[Field].empty())
      Code.DateColumns.push_back(Code.Columns.size());
    Code.Columns.push_back(Column);
    if (How.Reader.categories())
      warnOfTwins(
          Code.Categories.emplace_back(sortCategories(All.Names[Field])),
          Column, Path);
  }
  return Code;
}

/// How the reader differs from the one that learned \p Code, if it does.
/// Validation may call the columns something else, but not one another.
static std::string findMisfit(const Coding &Code, const TableReading &How,
                              Purpose For) {
  const TableReader &Reader = How.Reader;
  std::map<std::string, size_t> Trained;
  for (size_t I = Code.Columns.size(); I-- > 0;)
    Trained[foldName(Code.Columns[I])] = I;
  auto IsAlike = [&](const std::string &Then, const std::string &Now) {
    return foldName(Then) == foldName(Now) ||
           (For == Purpose::Validation && !Trained.contains(foldName(Now)));
  };
  if (!std::ranges::equal(Code.Columns, Reader.columns(), IsAlike) ||
      Code.Width != How.Width)
    return fmt::format("the column{} '{}', where its reader now names '{}'",
                       Code.Columns.size() == 1 ? "" : "s",
                       fmt::join(Code.Columns, "', '"),
                       fmt::join(Reader.columns(), "', '"));
  if (Code.Categories.empty() == Reader.categories())
    return fmt::format("categories = {}", !Reader.categories());
  if (Code.Deviations.empty() == Reader.standardize())
    return fmt::format("standardize = {}", !Reader.standardize());
  return "";
}

static bool coversCategories(const Coding &Code, const TableReading &How,
                             const TableSurvey &All) {
  for (size_t Field = How.FirstField; const auto &Known : Code.Categories) {
    CategoryIndex Index(Known);
    for (const std::string &Name : All.Names[Field++])
      if (Index.find(Name).size() != 1)
        return false;
  }
  return true;
}

/// A date is a number only in Ingot's own way, which no file's numbers follow.
static void checkDates(const TableReading &How, const TableSurvey &All) {
  for (size_t Column = 0; Column < How.Code.Columns.size(); ++Column) {
    bool HadDates = std::ranges::count(How.Code.DateColumns, Column) != 0;
    if (const std::string &Odd =
            (HadDates ? All.FirstNumber
                      : All.FirstDate)[How.FirstField + Column];
        !Odd.empty())
      throw Error("{} is {} date, but the training data had {} there{}", Odd,
                  HadDates ? "no" : "a", HadDates ? "dates" : "numbers",
                  HadDates ? "; write it as in 2024-12-31" : "");
  }
}

static Coding chooseCoding(const TableReading &How, const TableSurvey &All,
                           const std::string &Path, Purpose For,
                           const Codebook &Book) {
  const std::string &Input = How.Into.Input;
  bool MayRelearn = For == Purpose::Training && Book.mayRelearn(Input);
  std::optional<Coding> Saved = findCoding(Book.Known, Input);
  bool LacksMeans = needsMeans(How.Reader) && (!Saved || Saved->Means.empty());
  if (For == Purpose::Prediction &&
      (LacksMeans || (!Saved && How.Reader.categories())))
    throw Error("the weights lack the {} of input '{}'; give --weights that "
                "this model's training saved",
                How.Reader.categories() ? "categories" : "means", Input);
  if (!Saved && (MayRelearn || !Book.hasSpare()))
    return learnCoding(How, All, Path);

  std::string Misfit = Saved ? findMisfit(*Saved, How, For)
                             : "other columns, under another name";
  if (Saved && Misfit.empty() &&
      (!MayRelearn || coversCategories(*Saved, How, All))) {
    if (LacksMeans && For == Purpose::Validation)
      throw Error("validation needs means for input '{}', which its training "
                  "reader does not learn; give both readers the same settings",
                  Input);
    return *Saved;
  }
  if (!MayRelearn)
    throw Error("input '{}' was trained with {}\n  read it as it was{}", Input,
                Misfit,
                For == Purpose::Training ? ", or to learn its numbers anew, " +
                                               Book.adviseFresh(Input)
                                         : "");
  note(fmt::format("what the weights hold for input '{}' does not suit this "
                   "data, so it is learned anew",
                   Input));
  return learnCoding(How, All, Path);
}

static void measure(const Shards &Files, const ReadingList &All,
                    const Sides &Held) {
  ReadingList Wanted;
  std::ranges::copy_if(All, std::back_inserter(Wanted), [](const auto &How) {
    return needsMeans(How->Reader) && How->Code.Means.empty();
  });
  if (!Wanted.empty())
    learnMeans(Files, Wanted, Held);
}

static void prepare(TableReading &How, Purpose For, const Codebook &Book) {
  const std::string &Input = How.Into.Input;
  for (const std::vector<std::string> &Names : How.Code.Categories) {
    uint64_t First = How.Indices.size() * How.Width;
    How.Room.push_back(
        Book.roomFor(Input, {First, First + How.Width}, How.Into.elements()));
    How.Indices.emplace_back(Names);
  }
  How.Remedy =
      For == Purpose::Training
          ? "to learn this data's categories, " + Book.adviseFresh(Input)
          : "correct the cell, or train with unknown = \"extra\"";
}

OpenTables openTables(std::vector<Object> Files, std::span<const TableUse> Uses,
                      const TableSettings &Settings, Codebook &Book) {
  Purpose For = Settings.For;
  TableRequest Request = {{}, Settings.Layout, For == Purpose::Prediction};
  ReadingList Inputs;
  Choices Trained;
  for (const TableUse &Use : Uses) {
    Inputs.push_back(addFields(Use, Request));
    if (std::optional<Coding> Saved = findCoding(Book.Known, Use.Into.Input))
      Trained = Saved->Habits;
  }
  ReadingList Results = Inputs;
  if (!Settings.Groups.empty()) {
    Results.push_back(std::make_shared<TableReading>(
        TableReader(), Target{"", DataType::I64, {}}, Request.Fields.size(), 1,
        DataType::I64));
    Request.Fields.push_back({Settings.Groups, Field::Use::Group});
    // "NA" may name a group, and an empty cell is an error either way.
    Request.Fields.back().Marks.emplace();
  }

  TableSurvey All(Files, Request, Trained, Settings.ArrayDepth);
  for (const std::shared_ptr<TableReading> &How : Inputs) {
    How->Code = chooseCoding(*How, All, nameAll(Files), For, Book);
    if (Settings.ArrayDepth == 0)
      checkDates(*How, All);
    prepare(*How, For, Book);
  }
  auto Set = std::make_shared<Shards>(
      std::move(Files), All.Load, [=](const Object &File, SharedBytes Content) {
        OpenShard Open;
        Open.Cells =
            std::make_shared<Table>(File.Name, std::move(Content), Request);
        Open.Within.End = Open.Cells->Rows;
        for (const auto &How : Results)
          Open.Results.push_back(
              std::make_unique<TableSamples>(Open.Cells, How));
        return Open;
      });
  for (const Object &File : Set->files())
    Set->addNext(Set->load(File));
  if (!Settings.Groups.empty())
    Set->SideResult = Inputs.size();
  Set->Dropped = All.Dropped;
  if (All.Dropped != 0)
    note(fmt::format("dropped {} of the {} rows of '{}' for missing values",
                     All.Dropped, All.Rows + All.Dropped, Set->Path));
  return {Set, [=, &Book](const Sides &Held) {
            measure(*Set, Inputs, Held);
            for (const std::shared_ptr<TableReading> &How : Inputs)
              if (For == Purpose::Training)
                saveCoding(Book.Known, How->Into.Input, How->Code);
          }};
}

} // namespace ingot::runtime
