#include "runtime/io/data/TableSurvey.h"

#include "runtime/io/data/ArrayTable.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/io/store/Cache.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace ingot::runtime {

struct TableSurvey::Converter {
  SharedBytes operator()(const Object &File) const {
    if (Lone)
      return *Lone;
    auto Special = Settled.find(File.Name);
    const TableRequest &Own =
        Special == Settled.end() ? Request : Special->second;
    return convertInCache(
        File, fmt::format("{} {}", ArrayDepth, Own.recipe()), [&](Sink &To) {
          DataFile Content = Piped ? *Piped : openDataFile(File);
          writeTable(
              ArrayDepth == 0
                  ? *openTableFile(File, Content, Own.selection())
                  : *viewAsTable(parseAnyArray(Content), Own, ArrayDepth),
              Own, To);
        });
  }

  TableRequest Request;
  uint64_t ArrayDepth = 0;
  /// A pipe can be read only once, and has no entry in the cache.
  std::optional<DataFile> Piped = std::nullopt;
  std::optional<SharedBytes> Lone = std::nullopt;
  /// By name, the files whose doubtful cells are not read the first way.
  std::map<std::string, TableRequest> Settled = {};
};

void TableSurvey::add(const Table &Cells, const TableRequest &Request) {
  Rows += Cells.Rows;
  Dropped += Cells.Dropped;
  Found.push_back(Cells.Found);
  Found.back().Columns = {};
  for (const std::string &Remark : Cells.Remarks)
    note(Remark);
  for (size_t Field = 0; Field < Names.size(); ++Field) {
    Names[Field].insert(Cells.Names[Field].begin(), Cells.Names[Field].end());
    if (Names[Field].size() > limits::Categories)
      throw Error("with '{}', column '{}' has more than {} categories, which "
                  "is the limit",
                  Cells.path(), Request.Fields[Field].Name, limits::Categories);
    const Units &Own = Cells.Found.Columns[Field];
    const std::optional<Sighting> &Cell = Own.Marked ? Own.Marked : Own.Plain;
    if (std::string &First =
            (Own.Unit == DateUnit ? FirstDate : FirstNumber)[Field];
        Cell && First.empty())
      First = fmt::format("{}: {}",
                          describeCell(Cells.path(), Cell->Row, Cell->Column),
                          quoteCell(Cell->Text));
  }
}

void TableSurvey::settleHabits(Converter &Convert, const Choices &Trained) {
  Habits = Convert.Request.stated();
  for (Habit Which : {DecimalMark, DateOrder}) {
    std::set<size_t> Used;
    for (const Clues &File : Found)
      if (std::optional<size_t> Choice = File.Habits.at(Which).shown())
        Used.insert(*Choice);
      else if (Which == DecimalMark && File.HasFractions)
        Used.insert(0);
    std::optional<size_t> Usual =
        Used.size() == 1 ? std::optional(*Used.begin()) : std::nullopt;
    for (const Clues &File : Found) {
      std::optional<size_t> Choice =
          settle(File, Which, Trained.at(Which), Usual);
      if (!Choice)
        continue;
      Used.insert(*Choice);
      if (Choice == 0U && !File.Habits.at(Which).Misfit)
        continue;
      Convert.Settled.try_emplace(File.Path, Convert.Request)
          .first->second.state(Which, *Choice);
      Convert.Lone.reset();
    }
    if (Used.size() == 1 && !Habits.at(Which))
      Habits.at(Which) = *Used.begin();
  }
}

TableSurvey::TableSurvey(std::span<const Object> Files,
                         const TableRequest &Request, const Choices &Trained,
                         uint64_t ArrayDepth)
    : Names(Request.Fields.size()), FirstDate(Names.size()),
      FirstNumber(Names.size()) {
  Converter Convert = {Request, ArrayDepth};
  if (Files.front().Version.empty())
    Convert.Piped = openDataFile(Files.front());
  if (Files.size() == 1)
    Convert.Lone = Convert(Files.front());
  std::vector<Lookahead::Wish> Coming;
  for (const Object &File : Files.subspan(1))
    Coming.push_back({File, File.Size});
  Lookahead Ahead(Convert, Coming.empty() ? 0 : Cache().capacity() / 3);
  Ahead.announce(Coming);
  for (const Object &File : Files)
    add(Table(File.Name, Ahead.take(File), Request), Request);

  if (Rows == 0 && Dropped == 0)
    throw Error("'{}' has a header but no rows", nameAll(Files));
  if (Rows == 0)
    throw Error("each of the {} rows of '{}' lacks a value, so missing = "
                "\"drop\" leaves none; use \"mean\" for numbers, and "
                "\"category\" for categories",
                Dropped, nameAll(Files));
  settleHabits(Convert, Trained);
  Load = std::move(Convert);
}

} // namespace ingot::runtime
