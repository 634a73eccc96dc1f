#include "runtime/io/data/Codebook.h"

#include "runtime/io/tables/TableFile.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ingot::runtime {

/// Calls \p Visit with each input of each reader, and that reader.
static void forEachInput(const abi::Program &Program, const auto &Visit) {
  for (const auto *List : {&Program.train_data(), &Program.validation_data()})
    for (const abi::Reader &Reader : *List)
      for (const std::string &Input : Reader.inputs())
        if (!Input.empty())
          Visit(Input, Reader);
}

Codebook::Codebook(const abi::Program &Program, const Learned &Saved,
                   std::set<std::string> Fresh)
    : Program(Program), Fresh(std::move(Fresh)) {
  takeCodings(Saved);
  takeVocabularies(Saved);
}

void Codebook::takeCodings(const Learned &Saved) {
  std::map<std::string, Coding> Spare;
  for (const auto &[Key, Value] : Saved)
    if (Key.starts_with(CodingKey))
      if (std::string Input = Key.substr(CodingKey.size());
          !findTensor(Program, abi::ROLE_INPUT, Input))
        Spare[Input] = findCoding(Saved, Input).value_or(Coding());
  forEachInput(Program, [&](const std::string &Input,
                            const abi::Reader &Reader) {
    bool IsClass = Reader.has_images() && Input != Reader.inputs(0);
    std::string Key = fmt::format("{}{}", CodingKey, Input);
    if ((!Reader.has_table() && !IsClass) || Known.contains(Key))
      return;
    if (auto Own = Saved.find(Key); Own != Saved.end()) {
      Known.insert(*Own);
      return;
    }
    auto Former = std::ranges::find_if(Spare, [&](const auto &Named) {
      return std::ranges::equal(Named.second.Columns, Reader.table().columns(),
                                {}, foldName, foldName);
    });
    if (Former == Spare.end())
      return;
    saveCoding(Known, Input, Former->second);
    Spare.erase(Former);
  });
  HasSpare = !Spare.empty();
}

void Codebook::takeVocabularies(const Learned &Saved) {
  std::set<std::string> Vocabularies;
  for (const auto &[Key, Value] : Saved)
    if (Key.starts_with(VocabularyKey))
      Vocabularies.insert(Value);
  // With one text and one vocabulary, inputs may have been renamed since.
  bool Unambiguous =
      Vocabularies.size() == 1 &&
      std::ranges::count_if(Program.train_data(), &abi::Reader::has_chars) == 1;
  forEachInput(
      Program, [&](const std::string &Input, const abi::Reader &Reader) {
        std::optional<std::string> Own = findVocabulary(Saved, Input);
        if (Reader.has_chars() && (Own || Unambiguous))
          saveVocabulary(Known, Input, Own ? *Own : *Vocabularies.begin());
      });
}

const abi::InputUse &Codebook::useOf(const std::string &Input) const {
  auto Found =
      std::ranges::find(Program.input_uses(), Input, &abi::InputUse::input);
  return Found == Program.input_uses().end() ? abi::InputUse::default_instance()
                                             : *Found;
}

std::vector<std::string> Codebook::loadedFor(const std::string &Input) const {
  std::vector<std::string> Loaded;
  for (const std::string &Name : useOf(Input).weights())
    if (!Fresh.contains(Name))
      Loaded.push_back(Name);
  return Loaded;
}

bool Codebook::mayRelearn(const std::string &Input) const {
  return !Fresh.empty() && loadedFor(Input).empty();
}

std::string Codebook::adviseFresh(const std::string &Input) const {
  std::vector<std::string> Loaded = loadedFor(Input);
  if (Loaded.empty())
    return "start a new run from these weights, with some layer --fresh";
  return fmt::format("start the weights that depend on them afresh, with "
                     "--fresh '{}'",
                     fmt::join(Loaded, "' --fresh '"));
}

uint64_t Codebook::roomFor(const std::string &Input, Range Elements,
                           uint64_t Count) const {
  const auto &Room = useOf(Input).room();
  uint64_t Least = UINT64_MAX;
  // The elements of a window repeat those of a row.
  for (int I = 0; I < Room.size(); ++I)
    if (Room[I] != 0 && (Room.size() == 1 || Elements.contains(I % Count)))
      Least = std::min<uint64_t>(Least, Room[I]);
  return Least;
}

void failNoRoom(std::string_view What, const std::string &Input,
                uint64_t Needed, uint64_t Room) {
  throw Error("{}, but the model has room for only {} ids of input '{}'; make "
              "the size of its embedding, or of the logits that it labels, at "
              "least {}",
              What, Room, Input, Needed);
}

void checkIdsFit(std::string_view What, const Target &Into, uint64_t Last,
                 uint64_t Needed, uint64_t Room) {
  if (std::array<std::byte, sizeof(Last)> Narrow{};
      !convert(DataType::U64, reinterpret_cast<std::byte *>(&Last), Into.Type,
               Narrow.data(), 1))
    throw Error("{}, which input '{}' of type {} cannot number; make it i32",
                What, Into.Input, nameOf(Into.Type));
  if (Last >= Room)
    failNoRoom(What, Into.Input, Needed, Room);
}

} // namespace ingot::runtime
