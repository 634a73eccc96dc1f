#include "runtime/data/Readers.h"

#include "runtime/core/Program.h"
#include "runtime/data/Chars.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <set>

namespace ingot::runtime {

/// A vocabulary is kept under this and the name of each input that it numbers.
static constexpr std::string_view VocabularyKey = "ingot.vocabulary.";

static std::string keyFor(std::string_view Input) {
  return fmt::format("{}{}", VocabularyKey, Input);
}

static bool isChars(const abi::Reader &Reader) {
  return Reader.kind() == "chars";
}

static bool shareAnInput(const abi::Reader &A, const abi::Reader &B) {
  return std::ranges::any_of(A.inputs(), [&](const std::string &Input) {
    return !Input.empty() && std::ranges::count(B.inputs(), Input) != 0;
  });
}

Readers::Readers(const abi::Program &Program, const Options &Values,
                 const Learned &Saved)
    : Program(Program), Values(Values) {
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
        if (!isChars(Reader) || Input.empty())
          continue;
        if (auto Entry = Saved.find(keyFor(Input)); Entry != Saved.end())
          Known.insert(*Entry);
        else if (Unambiguous)
          Known.emplace(keyFor(Input), *Vocabularies.begin());
      }
}

std::vector<Column> Readers::readTraining() {
  return readBlock(Program.train_data(), "training");
}

std::vector<Column> Readers::readValidation() {
  return readBlock(Program.validation_data(), "validation");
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
  if (A.length() != B.length())
    throw Error("'{}' has {} {} for input '{}', but '{}' has {} for input '{}'",
                A.path(), A.length(), A.isWindowed() ? "characters" : "samples",
                A.input().name(), B.path(), B.length(), B.input().name());
}

std::vector<Column> Readers::readBlock(const Block &List,
                                       std::string_view Name) {
  std::vector<Column> Columns;
  for (const abi::Reader &Reader : List) {
    try {
      read(Reader, Columns);
    } catch (const Error &Failure) {
      throw Error("{}\n  in the reader at {}", Failure.what(),
                  Reader.location());
    }
  }
  for (const Column &Next : Columns)
    checkAgree(Columns.front(), Next);
  for (const abi::Tensor &Tensor : Program.tensors()) {
    auto Fills = [&](const Column &Next) { return &Next.input() == &Tensor; };
    if (Tensor.role() == abi::ROLE_INPUT &&
        std::ranges::none_of(Columns, Fills))
      throw Error("input '{}' has no reader in the {} data", Tensor.name(),
                  Name);
  }
  return Columns;
}

DataFile Readers::open(const abi::Reader &Reader) const {
  std::vector<std::string> OptionNames;
  std::string Path = Values.expand(Reader.path(), OptionNames);
  return openDataFile(Path, OptionNames);
}

void Readers::read(const abi::Reader &Reader, std::vector<Column> &Columns) {
  DataFile File = open(Reader);
  Array Source;
  if (Reader.kind() == "idx")
    Source = parseIdx(File);
  else if (Reader.kind() == "npy")
    Source = parseNpy(File);
  else if (isChars(Reader))
    Source = encodeChars(File, vocabularyFor(Reader, File));
  else
    throw Error("this runtime has no reader '{}'", Reader.kind());
  if (Reader.inputs_size() > (isChars(Reader) ? 2 : 1))
    throw Error("{}() does not have {} results", Reader.kind(),
                Reader.inputs_size());

  for (int Result = 0; Result < Reader.inputs_size(); ++Result) {
    if (Reader.inputs(Result).empty())
      continue;
    const abi::Tensor &Input =
        getTensor(Program, abi::ROLE_INPUT, Reader.inputs(Result));
    Columns.push_back(isChars(Reader) ? Column::windows(Source, Input, Result)
                                      : Column::rows(Source, Input));
  }
}

std::string Readers::vocabularyFor(const abi::Reader &Reader,
                                   const DataFile &File) {
  for (const std::string &Input : Reader.inputs())
    if (auto Entry = Known.find(keyFor(Input)); Entry != Known.end())
      return Entry->second;

  // Validation text is numbered as the training text is, even if only the
  // former is being read.
  auto Teacher =
      std::ranges::find_if(Program.train_data(), [&](const abi::Reader &Other) {
        return isChars(Other) && shareAnInput(Other, Reader);
      });
  bool Itself = Teacher == Program.train_data().end() || &*Teacher == &Reader;
  std::string Vocabulary = learnVocabulary(Itself ? File : open(*Teacher));
  for (const std::string &Input : Reader.inputs())
    if (!Input.empty())
      Known[keyFor(Input)] = Vocabulary;
  return Vocabulary;
}

} // namespace ingot::runtime
