#include "runtime/io/formats/Safetensors.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

// A file is the length of its header in 8 bytes, the header in JSON, and then
// the tensors' bytes.

using Json = nlohmann::json;

namespace ingot::runtime {

static constexpr std::string_view MetadataKey = "__metadata__";

static std::string recase(std::string_view Text, int (*Change)(int)) {
  std::string Result;
  for (char Letter : Text)
    Result += static_cast<char>(Change(static_cast<uint8_t>(Letter)));
  return Result;
}

Metadata sectionOf(const Metadata &Notes, const std::string &Prefix) {
  Metadata Section;
  for (auto Next = Notes.lower_bound(Prefix);
       Next != Notes.end() && Next->first.starts_with(Prefix); ++Next)
    Section[Next->first.substr(Prefix.size())] = Next->second;
  return Section;
}

void addSection(Metadata &Notes, const std::string &Prefix,
                const Metadata &Section) {
  for (const auto &[Key, Value] : Section)
    Notes[Prefix + Key] = Value;
}

uint64_t StoredTensor::bytes() const {
  uint64_t Sum = 0;
  for (const SharedBytes &Run : Runs)
    Sum += Run.Bytes.size();
  return Sum;
}

void StoredTensor::read(uint64_t At, std::span<std::byte> Out) const {
  for (const SharedBytes &Run : Runs) {
    size_t Skipped = std::min<uint64_t>(At, Run.Bytes.size());
    auto Some = Run.Bytes.subspan(
        Skipped, std::min(Out.size(), Run.Bytes.size() - Skipped));
    At -= Skipped;
    if (Some.empty())
      continue;
    std::ranges::copy(Some, Out.begin());
    Run.evict(Some);
    Out = Out.subspan(Some.size());
  }
}

bool StoredTensor::equals(const StoredTensor &Other) const {
  constexpr uint64_t Chunk = 1 << 18;
  uint64_t Size = bytes();
  if (Shape != Other.Shape || TypeName != Other.TypeName ||
      Size != Other.bytes())
    return false;
  std::vector<std::byte> Ours, Theirs;
  for (uint64_t At = 0; At < Size && Ours == Theirs; At += Chunk) {
    Ours.resize(std::min(Chunk, Size - At));
    Theirs.resize(Ours.size());
    read(At, Ours);
    Other.read(At, Theirs);
  }
  return Ours == Theirs;
}

std::string StoredTensor::describeType() const {
  return TypeName + formatShape(Shape);
}

static std::optional<std::vector<int64_t>> countsAt(const Json &Entry,
                                                    const char *Key) {
  auto List = Entry.find(Key);
  if (List == Entry.end() || !List->is_array())
    return std::nullopt;
  std::vector<int64_t> Counts;
  for (const Json &Item : *List) {
    if (!Item.is_number_unsigned() || Item.get<uint64_t>() > INT64_MAX)
      return std::nullopt;
    Counts.push_back(Item.get<int64_t>());
  }
  return Counts;
}

static StoredTensor parseTensor(const std::string &Name, const Json &Entry,
                                const SharedBytes &Data,
                                const std::string &Path) {
  auto Type = Entry.find("dtype");
  auto Shape = countsAt(Entry, "shape");
  auto Range = countsAt(Entry, "data_offsets");
  if (Type == Entry.end() || !Type->is_string() || !Shape || !Range ||
      Range->size() != 2 || Range->front() > Range->back())
    throw Error("'{}' is damaged: tensor '{}' has no valid type, shape and "
                "range",
                Path, Name);
  uint64_t Begin = Range->front();
  uint64_t End = Range->back();
  if (End > Data.Bytes.size())
    throw Error("'{}' is truncated or damaged: tensor '{}' has the range {} to "
                "{}, outside the file's {} bytes of data",
                Path, Name, Begin, End, Data.Bytes.size());

  std::string TypeName = recase(Type->get<std::string>(), std::tolower);
  StoredTensor Tensor = {Path,
                         TypeName,
                         dataTypeNamed(TypeName),
                         std::move(*Shape),
                         {Data.part(Begin, End - Begin)}};
  if (Tensor.Type && arrayBytes(*Tensor.Type, Tensor.Shape) != End - Begin)
    throw Error("'{}' is damaged: tensor '{}' is {}, at odds with its range of "
                "{} bytes",
                Path, Name, Tensor.describeType(), End - Begin);
  return Tensor;
}

TensorFile parseSafetensors(const SharedBytes &Content,
                            const std::string &Path) {
  std::span<const std::byte> Bytes = Content.Bytes;
  if (Bytes.size() <= sizeof(uint64_t))
    throw Error("'{}' is {}", Path, Bytes.empty() ? "empty" : "truncated");
  auto Length = loadUnaligned<uint64_t>(Bytes.data());
  Bytes = Bytes.subspan(sizeof(uint64_t));
  if (asText(Content.Bytes).starts_with("version https://git-lfs"))
    throw Error("'{}' is a Git LFS pointer, and not the weights themselves; "
                "fetch those with 'git lfs pull'",
                Path);
  if (!asText(Bytes).starts_with('{'))
    throw Error("'{}' is not a safetensors file", Path);
  if (Length > Bytes.size())
    throw Error("'{}' is truncated: it ends inside its header", Path);
  Json Header = Json::parse(asText(Bytes.first(Length)), nullptr,
                            /*allow_exceptions=*/false);
  if (!Header.is_object())
    throw Error("'{}' is damaged: its header is not valid JSON", Path);

  TensorFile Result;
  SharedBytes Data = Content.part(sizeof(uint64_t) + Length);
  for (const auto &[Name, Entry] : Header.items()) {
    if (Name != MetadataKey) {
      Result.Tensors[Name] = parseTensor(Name, Entry, Data, Path);
      continue;
    }
    for (const auto &[Key, Value] : Entry.items())
      if (Value.is_string())
        Result.Notes[Key] = Value.get<std::string>();
  }
  return Result;
}

std::map<std::string, std::string> parseIndex(const SharedBytes &Content,
                                              const std::string &Path) {
  Json Index =
      Json::parse(asText(Content.Bytes), nullptr, /*allow_exceptions=*/false);
  auto Files = Index.find("weight_map");
  if (Files == Index.end() || !Files->is_object() ||
      !std::all_of(Files->begin(), Files->end(), std::mem_fn(&Json::is_string)))
    throw Error("'{}' is not an index of safetensors files: it has no "
                "\"weight_map\" from tensors to files",
                Path);
  return Files->get<std::map<std::string, std::string>>();
}

std::string formatIndex(const std::map<std::string, std::string> &Files,
                        uint64_t Bytes) {
  return Json{{"metadata", {{"total_size", Bytes}}}, {"weight_map", Files}}
             .dump(2) +
         "\n";
}

void sortForFile(std::span<TensorHeading> Tensors) {
  std::ranges::sort(Tensors, {}, [](const TensorHeading &Tensor) {
    return std::pair(-static_cast<int>(sizeOf(Tensor.Type)),
                     std::string_view(Tensor.Name));
  });
}

std::string formatSafetensorsHeader(std::span<const TensorHeading> Tensors,
                                    const Metadata &Notes) {
  Json Header = {{MetadataKey, Notes}};
  uint64_t Offset = 0;
  for (const TensorHeading &Tensor : Tensors) {
    Header[Tensor.Name] = {{"dtype", recase(nameOf(Tensor.Type), std::toupper)},
                           {"shape", Tensor.Shape},
                           {"data_offsets", {Offset, Offset + Tensor.Bytes}}};
    Offset += Tensor.Bytes;
  }
  std::string Text = Header.dump();
  uint64_t Length = (Text.size() + 7) / 8 * 8;
  Text.resize(Length, ' ');
  return Text.insert(0, asText(std::as_bytes(std::span(&Length, 1))));
}

void saveSafetensors(const TensorFile &Content,
                     const std::filesystem::path &Path) {
  std::vector<TensorHeading> Headings;
  for (const auto &[Name, Tensor] : Content.Tensors) {
    if (!Tensor.Type)
      throw Error("tensor '{}' in '{}' has the type {}, which cannot be read",
                  Name, Tensor.Path, Tensor.TypeName);
    Headings.push_back({Name, *Tensor.Type, Tensor.Shape, Tensor.bytes()});
  }
  sortForFile(Headings);
  std::string Header = formatSafetensorsHeader(Headings, Content.Notes);
  AtomicFile Out(Path);
  Out.write(std::as_bytes(std::span(Header)));
  for (const TensorHeading &Next : Headings)
    for (const SharedBytes &Run : Content.Tensors.at(Next.Name).Runs)
      Out.write(Run);
  Out.commit();
}

} // namespace ingot::runtime
