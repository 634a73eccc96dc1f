#include "tools/ingot/TableStarter.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

namespace ingot {

using Kind = ColumnProfile::Kind;

/// \p Text as a string of the language.
static std::string quote(std::string_view Text) {
  static const std::map<char, const char *> Escapes = {
      {'"', "\\\""}, {'\\', "\\\\"}, {'\n', "\\n"}, {'\r', "\\n"},
      {'\t', "\\t"}, {'{', "{{"},    {'}', "}}"}};
  std::string Quoted = "\"";
  for (char Byte : Text)
    if (auto Escape = Escapes.find(Byte); Escape != Escapes.end())
      Quoted += Escape->second;
    else
      Quoted += Byte;
  return Quoted + '"';
}

/// On one line if they fit, and else on as few as they do.
static std::string listOf(std::span<const std::string> Items) {
  constexpr size_t Width = 70;
  std::vector<std::string> Lines(1);
  for (const std::string &Item : Items) {
    if (!Lines.back().empty() && Lines.back().size() + Item.size() > Width)
      Lines.emplace_back();
    Lines.back() += (Lines.back().empty() ? "" : ", ") + Item;
  }
  return Lines.size() == 1
             ? "[" + Lines.front() + "]"
             : fmt::format("[\n  {}\n]", fmt::join(Lines, ",\n  "));
}

static std::vector<std::string> quoteAll(const auto &Texts) {
  std::vector<std::string> Quoted;
  Quoted.reserve(Texts.size());
  for (const std::string &Text : Texts)
    Quoted.push_back(quote(Text));
  return Quoted;
}

static std::vector<ColumnProfile> findAll(const TableProfile &Table,
                                          Kind Wanted) {
  std::vector<ColumnProfile> Found;
  std::ranges::copy_if(
      Table.Features, std::back_inserter(Found),
      [&](const ColumnProfile &Own) { return Own.Is == Wanted; });
  return Found;
}

static std::vector<std::string>
namesOf(std::span<const ColumnProfile> Columns) {
  std::vector<std::string> Names;
  for (const ColumnProfile &Own : Columns)
    Names.push_back(quote(Own.Name));
  return Names;
}

static std::string spellMarks(std::span<const ColumnProfile> Columns) {
  std::vector<std::string> Marks;
  for (const ColumnProfile &Own : Columns)
    for (const std::string &Mark : Own.Marks)
      if (std::ranges::count(Marks, Mark) == 0)
        Marks.push_back(Mark);
  return Marks.empty() ? "" : ", missing_marks = " + listOf(quoteAll(Marks));
}

static std::string spellLayout(const abi::Reader::Layout &Layout) {
  std::string Text;
  if (Layout.has_encoding())
    Text += ", encoding = " + quote(Layout.encoding());
  if (Layout.has_skip())
    Text += fmt::format(", skip = {}", Layout.skip());
  if (Layout.has_footer())
    Text += fmt::format(", footer = {}", Layout.footer());
  if (!Layout.header().empty())
    Text += ", header = " + listOf(quoteAll(Layout.header()));
  return Text;
}

namespace {

/// The parts of the file, to which each kind of column adds lines.
struct Draft {
  void addInput(const std::string &Name, const std::string &Type,
                const std::string &Arguments) {
    Inputs += fmt::format("input {}: {}\n", Name, Type);
    Data += fmt::format("  {} = {}(table, {})\n", Name, Reader, Arguments);
  }
  void addNumbers(const TableProfile &Table);
  void addCategories(const TableProfile &Table);

  std::string Reader;
  std::string Constants = {}, Inputs = {}, Data = {}, Model = {};
};

} // namespace

void Draft::addNumbers(const TableProfile &Table) {
  std::vector<ColumnProfile> Dates = findAll(Table, Kind::Date);
  std::vector<ColumnProfile> Numbers = findAll(Table, Kind::Number);
  Numbers.insert(Numbers.end(), Dates.begin(), Dates.end());
  constexpr const char *Scaled = R"(, missing = "mean", standardize = true)";
  if (!Numbers.empty()) {
    Constants +=
        fmt::format("const number_columns = {}\n", listOf(namesOf(Numbers)));
    addInput("numbers", "f32[len(number_columns)]",
             "number_columns" + (Scaled + spellMarks(Numbers)));
    Model += "  features = features + [numbers]\n";
  }
  if (!Dates.empty()) {
    Constants +=
        fmt::format("const date_columns = {}\n", listOf(namesOf(Dates)));
    addInput("days", "f32[len(date_columns)]",
             R"(date_columns, missing = "mean")" + spellMarks(Dates));
    Model += "  # A date is its days since 1970. These give its place in the "
             "year and "
             "in the week.\n"
             "  for period in [365.25, 7] {\n"
             "    angle = days % period * (2 * pi / period)\n"
             "    features = features + [sin(angle), cos(angle)]\n"
             "  }\n";
  }
  for (size_t Count = 0;
       const ColumnProfile &Own : findAll(Table, Kind::List)) {
    std::string Name = fmt::format("list_{}", ++Count);
    addInput(Name, fmt::format("f32[{}]", Own.Size), quote(Own.Name) + Scaled);
    Model += fmt::format("  features = features + [{}]\n", Name);
  }
}

void Draft::addCategories(const TableProfile &Table) {
  std::vector<ColumnProfile> Categories = findAll(Table, Kind::Category);
  if (Categories.empty())
    return;
  std::vector<std::string> Counts;
  Counts.reserve(Categories.size());
  for (const ColumnProfile &Own : Categories)
    Counts.push_back(fmt::to_string(Own.Size));
  Constants +=
      fmt::format("const category_columns = {}\nconst category_counts = {}\n",
                  listOf(namesOf(Categories)), listOf(Counts));
  addInput(
      "kinds", "i32[len(category_columns)]",
      R"(category_columns, categories = true, missing = "category", unknown = "extra")");
  Model +=
      "  # One more id stands for the categories that training has not seen.\n"
      "  for i in range(len(category_counts)) {\n"
      "    features = features + [embedding(kinds[:, i], category_counts[i] + "
      "1, 4) / 4]\n"
      "  }\n";
}

std::string describeStarter(const TableProfile &Table) {
  const ColumnProfile &Target = Table.Target;
  std::string Text =
      fmt::format("Predicts {}, {}, from {} rows.\n", quote(Target.Name),
                  Target.Is == Kind::Category
                      ? fmt::format("one of {} classes", Target.Size)
                      : "a number",
                  Table.Rows);
  for (const ColumnProfile &Own : findAll(Table, Kind::Unused))
    Text += fmt::format("Leaves out {}: {}.\n", quote(Own.Name), Own.Reason);
  return Text;
}

std::string writeTableStarter(const TableProfile &Table,
                              const std::string &Path,
                              const abi::Reader::Layout &Layout) {
  Draft Own = {Table.Reader};
  Own.addNumbers(Table);
  Own.addCategories(Table);
  const ColumnProfile &Target = Table.Target;
  std::string Arguments = quote(Target.Name) + R"(, missing = "drop")";
  std::string Ending;
  if (Target.Is == Kind::Category) {
    Own.Constants += fmt::format("const classes = {}\n", Target.Size);
    Own.addInput("label", "i32[]",
                 Arguments + ", categories = true" + spellLayout(Layout));
    Ending = "  logits = linear(x, classes)\n\n"
             "  minimize cross_entropy(logits, label)\n"
             "  metric accuracy = argmax(logits) == label\n"
             "  output logits\n";
  } else {
    Own.addInput("target", "f32[]",
                 Arguments + ", standardize = true" + spellMarks({&Target, 1}) +
                     spellLayout(Layout));
    Ending =
        "  estimate = linear(x, 1)[:, 0]\n\n"
        "  minimize mse(estimate, target)\n"
        "  # In deviations of the column, so that guessing its mean scores 1.\n"
        "  metric error = rmse(estimate, target)\n"
        "  output estimate as target\n";
  }

  constexpr uint64_t LargeTable = 10'000;
  constexpr uint64_t UsualSteps = 2000;
  bool IsLarge = Table.Rows > LargeTable;
  uint64_t Batch = IsLarge ? 256 : 32;
  std::string Comment = "# " + describeStarter(Table);
  for (size_t At = Comment.find('\n'); At + 1 < Comment.size();
       At = Comment.find('\n', At + 1))
    Comment.insert(At + 1, "# ");
  return fmt::format(
      R"({}option table = {}
option rate = 0.005
{}const hidden = 64

{}
data train {{
{}  holdout = {}
}}

model {{
  features = []
{}  x = concat(features) |> linear(hidden) |> relu() |> dropout(0.1) |> linear(hidden) |> relu()
{}}}

train {{
  batch = {}
  epochs = {}
  optimizer = adamw(cosine(rate), decay = 0.1)
}}
)",
      Comment, quote(Path), Own.Constants, Own.Inputs, Own.Data,
      IsLarge ? 0.1 : 0.2, Own.Model, Ending, Batch,
      std::clamp<uint64_t>(UsualSteps * Batch / Table.Rows, 5, 40));
}

} // namespace ingot
