#include "runtime/io/data/Readers.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/data/ArraySource.h"
#include "runtime/io/data/ImageSource.h"
#include "runtime/io/data/TableSource.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>
#include <set>

namespace ingot::runtime {

namespace {

/// The windows of a text that do not overlap, as rows.
class WindowRows final : public Source {
public:
  explicit WindowRows(Column Text) : Text(std::move(Text)) {
    const Source &Ids = this->Text.source();
    uint64_t Window = this->Text.sampleElements();
    for (size_t File = 1; File < Ids.starts().size(); ++File)
      Starts.push_back(Starts.back() +
                       (Ids.starts()[File] - Ids.starts()[File - 1]) / Window);
    Path = Ids.Path;
    if (Starts.back() == 0)
      throw Error("'{}' is too short: input '{}' needs {} {}s", Path,
                  this->Text.input().name(), Window, Ids.Unit);
    if (uint64_t Left = Ids.starts().back() - Starts.back() * Window)
      warn(fmt::format("{} {}s of '{}' fill no window of {}, and are left out",
                       Left, Ids.Unit, Path, Window));
  }

  void read(size_t, uint64_t Sample, Draw, std::byte *To) const override {
    Text.read(startOf(Sample), To);
  }
  std::string describe(size_t, uint64_t Sample) const override {
    return Text.describe(startOf(Sample));
  }
  uint64_t fingerprint(size_t) const override { return Text.fingerprint(); }

private:
  uint64_t startOf(uint64_t Sample) const {
    size_t File = std::ranges::upper_bound(Starts, Sample) - Starts.begin() - 1;
    return Text.source().starts()[File] +
           (Sample - Starts[File]) * Text.sampleElements();
  }

  Column Text;
};

} // namespace

/// A vocabulary is kept under the name of each input that it numbers.
static std::string keyFor(std::string_view Input) {
  return fmt::format("{}{}", VocabularyKey, Input);
}

static bool isChars(const abi::Reader &Reader) {
  return Reader.kind() == "chars";
}

Readers::Readers(const abi::Program &Program, const PathOptions &Values,
                 const Learned &Saved, bool MayRelearn)
    : Program(Program), Values(Values), MayRelearn(MayRelearn) {
  std::set<std::string> Vocabularies;
  for (const auto &[Key, Value] : Saved)
    if (Key.starts_with(VocabularyKey))
      Vocabularies.insert(Value);
  // With one text and one vocabulary, inputs may have been renamed since.
  bool Unambiguous = Vocabularies.size() == 1 &&
                     std::ranges::count_if(Program.train_data(), isChars) == 1;
  for (const Block *List : {&Program.train_data(), &Program.validation_data()})
    for (const abi::Reader &Reader : *List)
      for (const std::string &Input : Reader.inputs()) {
        if (auto Entry = Saved.find(fmt::format("{}{}", CodingKey, Input));
            Entry != Saved.end() &&
            (Reader.kind() == "csv" || Reader.kind() == "images"))
          Known.insert(*Entry);
        if (!isChars(Reader) || Input.empty())
          continue;
        if (auto Entry = Saved.find(keyFor(Input)); Entry != Saved.end())
          Known.insert(*Entry);
        else if (Unambiguous)
          Known.emplace(keyFor(Input), *Vocabularies.begin());
      }
}

std::vector<Column> Readers::readTraining() {
  Taught = true;
  return readBlock(Program.train_data(),
                   MayRelearn ? Purpose::Retraining : Purpose::Training);
}

bool Readers::needsTeaching(const abi::Reader &Reader) const {
  auto IsKnown = [&](const std::string &Input) {
    return findVocabulary(Known, Input) || findCoding(Known, Input);
  };
  bool Learns = isChars(Reader) || Reader.standardize() ||
                Reader.categories() || Reader.missing() == abi::Reader::MEAN ||
                (Reader.kind() == "images" && inputOf(Reader, 1));
  return Learns && std::ranges::none_of(Reader.inputs(), IsKnown);
}

// Validation data is numbered as the training data is, even if only the former
// is being read.
std::vector<Column> Readers::readValidation() {
  if (!Taught && !Program.train_data().empty() &&
      std::ranges::any_of(
          Program.validation_data(),
          [&](const abi::Reader &Reader) { return needsTeaching(Reader); }))
    readTraining();
  return readBlock(Program.validation_data(), Purpose::Validation);
}

static void checkAgree(const Column &A, const Column &B) {
  if (A.isWindowed() != B.isWindowed())
    throw Error("inputs '{}' and '{}' cannot be paired: one takes windows of a "
                "text and the other rows of an array",
                A.input().name(), B.input().name());
  if (A.isWindowed() && A.sampleElements() != B.sampleElements())
    throw Error("inputs '{}' and '{}' take windows of different lengths, {} "
                "and {}",
                A.input().name(), B.input().name(), A.sampleElements(),
                B.sampleElements());
  if (&A.source() != &B.source() &&
      A.source().Dropped + B.source().Dropped != 0)
    throw Error("inputs '{}' and '{}' cannot be paired: rows of '{}' are "
                "dropped for missing values, and the other reader's would no "
                "longer line up; read both from one path, or use missing = "
                "\"mean\"",
                A.input().name(), B.input().name(),
                (A.source().Dropped != 0 ? A : B).path());
  if (A.length() != B.length())
    throw Error(
        "'{}' has {} {}s for input '{}', but '{}' has {} for input '{}'",
        A.path(), A.length(), A.isWindowed() ? A.source().Unit : "sample",
        A.input().name(), B.path(), B.length(), B.input().name());
}

static void checkFilesAgree(const Column &A, const Column &B) {
  std::span<const uint64_t> Ours = A.source().starts();
  std::span<const uint64_t> Theirs = B.source().starts();
  auto [At, Other] = std::ranges::mismatch(Ours, Theirs);
  if (Ours.size() != Theirs.size() || Ours.size() == 2 || At == Ours.end())
    return;
  size_t File = At - Ours.begin() - 1;
  throw Error("'{}' and '{}' should pair up, but their lengths are {} and {}",
              A.source().shards()->files()[File].Name,
              B.source().shards()->files()[File].Name, *At - Ours[File],
              *Other - Theirs[File]);
}

[[noreturn]] static void failIn(const abi::Reader &Reader,
                                const Error &Failure) {
  throw Error("{}\n  in the reader at {}", Failure.what(), Reader.location());
}

void Readers::checkLocalPaths() const {
  for (const Block *List : {&Program.train_data(), &Program.validation_data()})
    for (const abi::Reader &Reader : *List) {
      Location Where = locate(Reader);
      std::error_code Ignored;
      if (!abi::UrlParts(Where.Pattern).Scheme.empty() ||
          std::filesystem::exists(Where.Pattern, Ignored))
        continue;
      try {
        findObjects(Where.Pattern, Where.Hint);
      } catch (const Error &Failure) {
        failIn(Reader, Failure);
      }
    }
}

std::vector<Column> Readers::readBlock(const Block &List, Purpose For) {
  std::vector<Column> Columns;
  std::set<std::string> Tables;
  for (const abi::Reader &Reader : List) {
    try {
      std::vector<Column> More;
      if (Reader.kind() != "csv")
        More = read(Reader, locate(Reader), For);
      else if (Tables.insert(locate(Reader).Pattern).second)
        More = readTables(List, Reader, For);
      Columns.insert(Columns.end(), More.begin(), More.end());
    } catch (const Error &Failure) {
      failIn(Reader, Failure);
    }
  }
  for (const Column &Next : Columns) {
    checkFilesAgree(Columns.front(), Next);
    checkAgree(Columns.front(), Next);
  }
  for (const abi::Tensor &Tensor : Program.tensors()) {
    auto Fills = [&](const Column &Next) { return &Next.input() == &Tensor; };
    if (Tensor.role() == abi::ROLE_INPUT &&
        std::ranges::none_of(Columns, Fills))
      throw Error("input '{}' has no reader in the {} data", Tensor.name(),
                  For == Purpose::Validation ? "validation" : "training");
  }
  return Columns;
}

Readers::Location Readers::locate(const abi::Reader &Reader) const {
  std::vector<std::string> Names;
  Location Where = {Values.expand(Reader.path(), Names), ""};
  for (const std::string &Name : Names)
    Where.Hint += fmt::format(
        "{} --set {}=...",
        Where.Hint.empty() ? "; say where it is with" : " or", Name);
  return Where;
}

const abi::Tensor *Readers::inputOf(const abi::Reader &Reader,
                                    int Result) const {
  if (Result >= Reader.inputs_size() || Reader.inputs(Result).empty())
    return nullptr;
  return &getTensor(Program, abi::ROLE_INPUT, Reader.inputs(Result));
}

std::vector<Column> Readers::readTables(const Block &List,
                                        const abi::Reader &First, Purpose For) {
  Location Where = locate(First);
  std::vector<TableUse> Uses;
  for (const abi::Reader &Reader : List)
    if (Reader.kind() == "csv" && locate(Reader).Pattern == Where.Pattern &&
        inputOf(Reader, 0))
      Uses.push_back({&Reader, inputOf(Reader, 0)});
  if (Uses.empty())
    return {};
  std::shared_ptr<Source> From =
      openTables(findObjects(Where.Pattern, Where.Hint), Uses, For,
                 Program.recipe().holdout(), Known);
  std::vector<Column> Columns;
  Columns.reserve(Uses.size());
  for (const TableUse &Use : Uses)
    Columns.emplace_back(From, Columns.size(), *Use.Input);
  return Columns;
}

static std::shared_ptr<Source> openText(std::vector<Object> Files,
                                        const abi::Reader &Reader,
                                        const std::vector<Target> &Targets,
                                        Purpose For, Learned &Known) {
  std::string Vocabulary;
  for (const std::string &Input : Reader.inputs())
    Vocabulary = findVocabulary(Known, Input).value_or(Vocabulary);
  if (Vocabulary.empty() && For == Purpose::Prediction)
    throw Error("the weights lack the vocabulary of input '{}'; give --weights "
                "that this model's training saved",
                Targets.front().Input->name());
  std::shared_ptr<Source> From =
      openChars(std::move(Files), Vocabulary, Targets);
  for (const Target &Next : Targets)
    Known[keyFor(Next.Input->name())] = Vocabulary;
  return From;
}

std::vector<Column> Readers::read(const abi::Reader &Reader,
                                  const Location &Where, Purpose For,
                                  const abi::Tensor *Only) {
  const std::string &Kind = Reader.kind();
  bool IsArray = Kind == "idx" || Kind == "npy";
  if (Reader.inputs_size() > (IsArray ? 1 : 2))
    throw Error("{}() does not have {} results", Kind, Reader.inputs_size());
  std::array<const abi::Tensor *, 2> Inputs = {};
  std::vector<Target> Targets;
  for (int Result = 0; Result < Reader.inputs_size(); ++Result)
    if (const abi::Tensor *Input = inputOf(Reader, Result);
        Input && (!Only || Input == Only)) {
      Inputs.at(Result) = Input;
      Targets.push_back({Input, Only ? 0 : static_cast<uint64_t>(Result)});
    }
  if (Targets.empty())
    return {};

  std::shared_ptr<Source> From;
  auto Files = [&] { return findObjects(Where.Pattern, Where.Hint); };
  if (IsArray)
    From =
        openArrays(Files(), Kind == "idx" ? parseIdx : parseNpy, "", Targets);
  else if (Kind == "tokens")
    From = openArrays(Files(), parseTokens, "token", Targets);
  else if (isChars(Reader))
    From = openText(Files(), Reader, Targets, For, Known);
  else if (Kind == "images")
    From = openImages(Where.Pattern, Where.Hint, Reader, Inputs[0], Inputs[1],
                      For, Known);
  else
    throw Error("this runtime has no reader '{}'", Kind);

  std::vector<Column> Columns;
  for (size_t Result = 0; Result < Inputs.size(); ++Result)
    if (Inputs[Result])
      Columns.emplace_back(From, Kind == "images" ? Result : Columns.size(),
                           *Inputs[Result]);
  return Columns;
}

/// The parser for a file of ready samples, or null for one in the format of
/// \p Reader. One axis of ids is a stream, and two are windows already.
static ArrayParser parserFor(const Object &File, const abi::Reader *Reader) {
  bool OnlyArrays =
      !Reader || Reader->kind() == "npy" || Reader->kind() == "idx";
  std::string Head = readHeads({&File, 1}, 4096).front();
  if (isGzip(Head))
    Head = gunzipHead(Head);
  bool IsTokens = Reader && Reader->kind() == "tokens";
  if (Head.starts_with(NpyMagic))
    return IsTokens && parseNpy(openDataFile(File)).Shape.size() == 1
               ? nullptr
               : parseNpy;
  if (isIdx(Head) && !IsTokens)
    return parseIdx;
  if (!OnlyArrays)
    return nullptr;
  return Reader && Reader->kind() == "idx" ? parseIdx : parseNpy;
}

Column Readers::readInput(std::string_view Name, const std::string &Path) {
  const abi::Tensor &Input = getTensor(Program, abi::ROLE_INPUT, Name);
  const abi::Reader *Reader = nullptr;
  for (const Block *List : {&Program.validation_data(), &Program.train_data()})
    for (const abi::Reader &Next : *List)
      if (std::ranges::count(Next.inputs(), Name) != 0)
        Reader = &Next;

  std::error_code Ignored;
  bool IsFolder =
      std::filesystem::is_directory(Path, Ignored) || Path.ends_with('/');
  if (!Reader || Reader->kind() != "images" || !IsFolder) {
    std::vector<Object> Files = findObjects(Path);
    if (ArrayParser Parse = parserFor(Files.front(), Reader))
      return {openArrays(std::move(Files), Parse, "", {{&Input}}), 0, Input};
    if (TableUse Use = {Reader, &Input}; Reader->kind() == "csv")
      return {openTables(std::move(Files), {&Use, 1}, Purpose::Prediction, 0,
                         Known),
              0, Input};
  }
  Column Given = read(*Reader, {Path, ""}, Purpose::Prediction, &Input).front();
  if (!Given.isWindowed())
    return Given;
  return {std::make_shared<WindowRows>(Given), 0, Input};
}

} // namespace ingot::runtime
