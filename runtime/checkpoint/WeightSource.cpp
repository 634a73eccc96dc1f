#include "runtime/checkpoint/WeightSource.h"

#include "runtime/store/Store.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace fs = std::filesystem;

namespace ingot::runtime {

using Names = std::set<std::string>;

static fs::path findInFolder(const fs::path &Folder) {
  // Hugging Face's names, and that of a run.
  for (const char *Usual : {"model.safetensors.index.json", "model.safetensors",
                            "weights.safetensors"})
    if (fs::exists(Folder / Usual))
      return Folder / Usual;
  for (const char *Ending : {".safetensors.index.json", ".safetensors"}) {
    std::vector<std::string> Found;
    for (const fs::directory_entry &Entry : fs::directory_iterator(Folder))
      if (Entry.path().string().ends_with(Ending))
        Found.push_back(Entry.path());
    std::ranges::sort(Found);
    if (Found.size() == 1)
      return Found.front();
    if (!Found.empty())
      throw Error("the folder '{}' has several sets of weights; give one of "
                  "these to --weights, or each in turn:{}",
                  Folder.string(), listSome(Found));
  }
  throw Error("the folder '{}' has no .safetensors file", Folder.string());
}

/// \p Path is as the user wrote it, with any credentials.
static TensorFile openShards(const Object &Index, const std::string &Path) {
  TensorFile Whole;
  std::map<std::string, TensorFile> Shards;
  for (const auto &[Name, File] : parseIndex(pin(Index), Index.Name)) {
    auto [Shard, IsNew] = Shards.try_emplace(File);
    if (IsNew) {
      Object Part = findObjects(pathBeside(Path, Index, File),
                                "; '" + Index.Name + "' names it")
                        .front();
      Shard->second = parseSafetensors(pin(Part), Part.Name);
      Whole.Notes.merge(Shard->second.Notes);
    }
    auto Tensor = Shard->second.Tensors.extract(Name);
    if (!Tensor)
      throw Error("'{}' lacks the tensor '{}', which '{}' places there", File,
                  Name, Index.Name);
    Whole.Tensors.insert(std::move(Tensor));
  }
  return Whole;
}

void overlay(TensorFile &Earlier, TensorFile Later) {
  Later.Tensors.merge(Earlier.Tensors);
  Later.Notes.merge(Earlier.Notes);
  Earlier = std::move(Later);
}

static bool isNumber(std::string_view Part) {
  return !Part.empty() &&
         Part.find_first_not_of("0123456789") == std::string_view::npos;
}

/// How many of \p Longer are each prefix and then one of \p Shorter. A prefix
/// never holds a layer's number.
static std::map<std::string, size_t> countPrefixes(const Names &Longer,
                                                   const Names &Shorter) {
  std::map<std::string, size_t> Counts;
  for (const std::string &Name : Longer) {
    size_t Length = 0;
    for (std::string_view Part : split(Name, '.')) {
      Length += Part.size() + 1;
      if (Length >= Name.size() || isNumber(Part))
        break;
      if (Shorter.contains(Name.substr(Length)))
        ++Counts[Name.substr(0, Length)];
    }
  }
  return Counts;
}

namespace {
/// At most one of the two is not empty.
struct Renaming {
  std::string Removed, Added;

  std::string apply(const std::string &Name) const {
    return Name.starts_with(Removed) ? Added + Name.substr(Removed.size())
                                     : Name;
  }
};
} // namespace

/// Guesses nothing: a prefix must match more tensors than any other does, and
/// more than match without one.
static Renaming findRenaming(Names Stored, Names Wanted) {
  size_t Most = std::erase_if(
      Stored, [&](const std::string &Name) { return Wanted.erase(Name) != 0; });
  Renaming Best;
  auto Consider = [&](const Renaming &Next, size_t Count) {
    if (Count >= Most)
      Best = Count > Most ? Next : Renaming();
    Most = std::max(Most, Count);
  };
  for (const auto &[Prefix, Count] : countPrefixes(Stored, Wanted))
    Consider({Prefix, ""}, Count);
  for (const auto &[Prefix, Count] : countPrefixes(Wanted, Stored))
    Consider({"", Prefix}, Count);
  return Best;
}

TensorFile openWeightSource(std::string Path, const Names &Wanted) {
  if (std::error_code Ignored; fs::is_directory(Path, Ignored))
    Path = findInFolder(Path);
  std::vector<Object> Files = findObjects(Path, "; check --weights");
  TensorFile Source;
  for (const Object &File : Files)
    overlay(Source, File.Name.ends_with(".json")
                        ? openShards(File, Path)
                        : parseSafetensors(pin(File), File.Name));
  // The safetensors library saves one of some tied tensors, and notes the rest.
  for (const auto &[Dropped, Kept] : Source.Notes)
    if (auto Tied = Source.Tensors.find(Kept); Tied != Source.Tensors.end())
      Source.Tensors.try_emplace(Dropped, Tied->second);

  Names Stored;
  for (const auto &[Name, Tensor] : Source.Tensors)
    Stored.insert(Name);
  Renaming Rule = findRenaming(Stored, Wanted);
  if (Rule.Removed.empty() && Rule.Added.empty())
    return Source;
  note(fmt::format("the names in '{}' are read {} the prefix '{}{}'",
                   Files.front().Name, Rule.Added.empty() ? "without" : "with",
                   Rule.Removed, Rule.Added));
  for (const std::string &Name : Stored)
    if (std::string New = Rule.apply(Name); !Wanted.contains(Name) &&
                                            Wanted.contains(New) &&
                                            !Stored.contains(New)) {
      auto Tensor = Source.Tensors.extract(Name);
      Tensor.key() = New;
      Source.Tensors.insert(std::move(Tensor));
    }
  return Source;
}

/// Vectors are often equal by chance.
static bool areTied(const StoredTensor &First, const StoredTensor &Second) {
  constexpr size_t ChunkBytes = 1 << 22;
  size_t Size = First.Elements.Bytes.size();
  if (First.Shape.size() < 2 || First.Shape != Second.Shape ||
      First.TypeName != Second.TypeName || Size != Second.Elements.Bytes.size())
    return false;
  for (size_t At = 0; At < Size; At += ChunkBytes) {
    auto Ours =
        First.Elements.Bytes.subspan(At, std::min(ChunkBytes, Size - At));
    auto Theirs = Second.Elements.Bytes.subspan(At, Ours.size());
    if (std::memcmp(Ours.data(), Theirs.data(), Ours.size()) != 0)
      return false;
    First.Elements.evict(Ours);
    Second.Elements.evict(Theirs);
  }
  return true;
}

static std::string familyOf(const std::string &Name) {
  std::vector<std::string_view> Parts = split(Name, '.');
  std::ranges::replace_if(Parts, isNumber, "*");
  return fmt::to_string(fmt::join(Parts, "."));
}

std::vector<std::string> describeUnused(const TensorFile &Source,
                                        const Names &Wanted) {
  std::map<std::string, std::vector<std::string>> Families;
  for (const auto &[Name, Tensor] : Source.Tensors)
    if (!Wanted.contains(Name))
      Families[familyOf(Name)].push_back(Name);
  std::vector<std::string> Lines;
  for (const auto &[Family, Members] : Families) {
    if (Members.size() > 1) {
      Lines.push_back(fmt::format("{} ({} tensors)", Family, Members.size()));
      continue;
    }
    const StoredTensor &Unused = Source.Tensors.at(Members.front());
    auto Twin = std::ranges::find_if(Source.Tensors, [&](const auto &Other) {
      return Wanted.contains(Other.first) && areTied(Unused, Other.second);
    });
    Lines.push_back(
        Twin == Source.Tensors.end()
            ? Members.front()
            : fmt::format("{} (a copy of {})", Members.front(), Twin->first));
  }
  return Lines;
}

} // namespace ingot::runtime
