#include "runtime/io/data/Readers.h"

#include "runtime/io/data/ArraySource.h"
#include "runtime/io/data/Exposure.h"
#include "runtime/io/data/ImageSource.h"
#include "runtime/io/formats/Chars.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"

#include <algorithm>

namespace ingot::runtime {

Readers::Readers(const abi::Program &Program, const PathOptions &Values,
                 const Learned &Saved, std::set<std::string> Fresh)
    : Program(Program), Paths(Program, Values),
      Book(Program, Saved, std::move(Fresh)) {
  if (auto Past = Saved.find(ExposureKey); Past != Saved.end())
    Book.Known.insert(*Past);
}

std::vector<Column> Readers::readTraining() {
  Taught = true;
  return readBlock(Program.train_data(), Purpose::Training);
}

void Readers::measure(const Sides &Holdout) {
  for (const auto &Measure : std::exchange(Unmeasured, {}))
    Measure(Holdout);
}

bool Readers::needsTeaching(const abi::Reader &Reader) const {
  auto IsKnown = [&](const std::string &Input) {
    return findVocabulary(Book.Known, Input) || findCoding(Book.Known, Input);
  };
  const abi::Reader::Table &Table = Reader.table();
  bool Learns = Reader.has_chars() || Table.standardize() ||
                Table.categories() ||
                Table.missing() == abi::Reader::Table::MEAN ||
                (Reader.has_images() && !Reader.inputs().rbegin()->empty());
  return Learns && std::ranges::none_of(Reader.inputs(), IsKnown);
}

// Validation data is numbered as the training data is, even if only the former
// is being read.
std::vector<Column> Readers::readValidation() {
  if (!Taught && !Program.train_data().empty() &&
      std::ranges::any_of(Program.validation_data(),
                          std::bind_front(&Readers::needsTeaching, this))) {
    readTraining();
    measure({});
  }
  std::vector<Column> Columns =
      readBlock(Program.validation_data(), Purpose::Validation);
  measure({});
  return Columns;
}

// The windows of a block all meet where the past ends, however long each is.
std::vector<Readers::Outlet>
Readers::listOutlets(const ReaderBlock &Block) const {
  std::vector<Outlet> All;
  Series Whole;
  for (const abi::Reader &Reader : Block) {
    bool IsPair =
        Reader.windows() || !(Reader.has_array() || Reader.has_table());
    if (Reader.format_case() == abi::Reader::FORMAT_NOT_SET ||
        Reader.inputs_size() > (IsPair ? 2 : 1))
      throw Error("invalid program: the reader at {} is of no known kind",
                  Reader.location());
    for (int Result = 0; Result < Reader.inputs_size(); ++Result) {
      if (Reader.inputs(Result).empty())
        continue;
      const abi::Tensor &Input =
          getTensor(Program, abi::ROLE_INPUT, Reader.inputs(Result));
      All.push_back({&Reader, Result, &Input, std::nullopt});
      if (uint64_t &Rows = Result == 0 ? Whole.Past : Whole.Future;
          Reader.windows() && !sampleShape(Input).empty())
        Rows = std::max<uint64_t>(Rows, Input.shape(1));
    }
  }
  for (Outlet &Next : All)
    if (Next.Reader->windows()) {
      Next.Window = Whole;
      uint64_t Rows =
          targetOf(*Next.Input).elements() / Next.target().elements();
      Next.Window->Offset = Whole.Past - (Next.Result == 0 ? Rows : 0);
    }
  return All;
}

Target Readers::mark(Target Plain) const {
  Plain.Varies = std::ranges::count(Program.varying_inputs(), Plain.Input) != 0;
  return Plain;
}

abi::Reader::Layout Readers::layoutOf(const ReaderBlock &Block,
                                      const abi::Reader &Own) const {
  abi::Reader::Layout Layout;
  for (const abi::Reader &Other : Block)
    if (Own.has_table() && Paths.patternOf(Other) == Paths.patternOf(Own))
      inReader(Other, [&] { mergeLayout(Layout, Other.table().layout()); });
  return Layout;
}

std::vector<Column> Readers::readBlock(const ReaderBlock &Block, Purpose For) {
  std::vector<Column> Columns;
  std::string Groups =
      For == Purpose::Training ? Program.recipe().holdout().column() : "";
  for (std::vector<Outlet> Left = listOutlets(Block); !Left.empty();) {
    const abi::Reader &Reader = *Left.front().Reader;
    std::string Pattern = Paths.patternOf(Reader);
    std::vector<Outlet> Own;
    std::erase_if(Left, [&](const Outlet &Next) {
      bool Joins = Next.Reader == &Reader ||
                   (Reader.has_table() && Next.Reader->has_table() &&
                    Paths.patternOf(*Next.Reader) == Pattern);
      if (Joins)
        Own.push_back(Next);
      return Joins;
    });
    // The groups are a column of the first table.
    TableSettings Settings = {For, layoutOf(Block, Reader),
                              Reader.has_table() ? std::exchange(Groups, "")
                                                 : ""};
    std::vector<Object> Files = Paths.filesOf(Reader, For);
    std::ranges::copy(inReader(Reader,
                               [&] {
                                 return open(Own, Pattern, std::move(Files),
                                             Settings);
                               }),
                      std::back_inserter(Columns));
  }
  checkPaired(Columns);
  for (const abi::Tensor &Tensor : Program.tensors()) {
    auto Fills = [&](const Column &Next) { return &Next.input() == &Tensor; };
    if (Tensor.role() == abi::ROLE_INPUT &&
        std::ranges::none_of(Columns, Fills))
      throw Error("input '{}' has no reader in the {} data", Tensor.name(),
                  For == Purpose::Validation ? "validation" : "training");
  }
  return Columns;
}

std::shared_ptr<Source> Readers::openText(std::span<const Outlet> Outlets,
                                          std::vector<Object> Files,
                                          const std::vector<Target> &Targets,
                                          Purpose For) {
  const abi::Reader &Reader = *Outlets.front().Reader;
  std::string Vocabulary;
  for (const std::string &Input : Reader.inputs())
    Vocabulary = findVocabulary(Book.Known, Input).value_or(Vocabulary);
  if (Vocabulary.empty() && For == Purpose::Prediction)
    throw Error("the weights lack the vocabulary of input '{}'; give --weights "
                "that this model's training saved",
                Targets.front().Input);
  std::shared_ptr<Source> From = openChars(
      std::move(Files), Reader.chars().encoding(), Vocabulary, Targets);
  for (uint64_t Count = countCharacters(Vocabulary);
       const Target &Next : Targets) {
    if (uint64_t Room = Book.roomFor(Next.Input); Count > Room)
      failNoRoom(
          fmt::format("'{}' has {} distinct characters", From->Path, Count),
          Next.Input, Count, Room);
    saveVocabulary(Book.Known, Next.Input, Vocabulary);
  }
  return From;
}

std::vector<Column> Readers::open(std::span<const Outlet> Outlets,
                                  const std::string &Pattern,
                                  std::vector<Object> Files,
                                  const TableSettings &Settings) {
  const abi::Reader &Reader = *Outlets.front().Reader;
  Purpose For = Settings.For;
  std::vector<Target> Targets;
  for (const Outlet &Next : Outlets)
    if (Target &New = Targets.emplace_back(mark(Next.target()));
        (Reader.has_chars() || Reader.has_tokens()) &&
        For != Purpose::Prediction)
      New.Shift = Next.Result;

  std::shared_ptr<Source> From;
  if (Reader.has_table()) {
    std::vector<TableUse> Uses;
    for (const Outlet &Next : Outlets)
      Uses.push_back({&Next.Reader->table(), Targets[Uses.size()]});
    OpenTables Tables = openTables(std::move(Files), Uses, Settings, Book);
    Unmeasured.push_back(std::move(Tables.Measure));
    From = Tables.From;
  } else if (Reader.has_images()) {
    ImageUse Use = {Reader.images(), {}, {}};
    for (const Outlet &Next : Outlets)
      (Next.Result == 0 ? Use.Image : Use.Label) = Next.target();
    From = openImages(Pattern, std::move(Files), Use, For, Book);
  } else if (Reader.has_chars()) {
    From = openText(Outlets, std::move(Files), Targets, For);
  } else {
    From = openArrays(std::move(Files), ArrayFormat::of(Reader), Targets);
  }

  std::vector<Column> Columns;
  for (const Outlet &Next : Outlets)
    Columns.emplace_back(From,
                         Reader.has_images() ? Next.Result : Columns.size(),
                         *Next.Input, Next.Window);
  return Columns;
}

} // namespace ingot::runtime
