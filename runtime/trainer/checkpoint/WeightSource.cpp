#include "runtime/trainer/checkpoint/WeightSource.h"

#include "runtime/io/store/Store.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/Checkpoint.h"
#include "runtime/trainer/checkpoint/Migration.h"
#include "runtime/trainer/checkpoint/RunFolder.h"
#include "runtime/trainer/checkpoint/WeightFiles.h"

#include <fmt/format.h>

#include <algorithm>

namespace fs = std::filesystem;

namespace ingot::runtime {

using Names = std::set<std::string>;

static fs::path findInFolder(const fs::path &Folder) {
  RunFolder Run(Folder);
  if (fs::exists(Run.ready().path()) || fs::exists(Run.arriving().path()))
    throw Error(
        "a new run is replacing the one in '{}', or was killed as it did; "
        "`train --resume` completes that",
        Folder.string());
  // In the order in which transformers looks, and then what validation scored.
  for (const fs::path &Usual :
       {Folder / "model.safetensors", Folder / "model.safetensors.index.json",
        entryOf(Run.ema()), entryOf(Run.weights())})
    if (fs::exists(Usual))
      return Usual;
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
  return joinShards(pin(Index), Index.Name, [&](const std::string &File) {
    Object Part = findObjects(pathBeside(Path, Index, File),
                              "; '" + Index.Name + "' names it")
                      .front();
    return parseSafetensors(pin(Part), Part.Name);
  });
}

void overlay(TensorFile &Earlier, TensorFile Later) {
  Later.Tensors.merge(Earlier.Tensors);
  Later.Notes.merge(Earlier.Notes);
  Earlier = std::move(Later);
}

bool isLayerNumber(std::string_view Part) {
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
      if (Length >= Name.size() || isLayerNumber(Part))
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

/// The renamings that match the most tensors, if that is more than match
/// without one.
static std::vector<Renaming> findRenamings(Names Stored, Names Wanted) {
  size_t Plain = std::erase_if(
      Stored, [&](const std::string &Name) { return Wanted.erase(Name) != 0; });
  size_t Most = Plain + 1;
  std::vector<Renaming> Best;
  auto Consider = [&](const Renaming &Next, size_t Count) {
    if (Count > Most)
      Best.clear();
    if (Count >= Most)
      Best.push_back(Next);
    Most = std::max(Most, Count);
  };
  for (const auto &[Prefix, Count] : countPrefixes(Stored, Wanted))
    Consider({Prefix, ""}, Count);
  for (const auto &[Prefix, Count] : countPrefixes(Wanted, Stored))
    Consider({"", Prefix}, Count);
  return Best;
}

static void addNotes(const Checkpoint &From, Metadata &Notes) {
  Notes.merge(weightsOf(From, WeightSet::All).Notes);
  addSection(Notes, RunNotes, From.Content.Notes);
}

/// A run's checkpoints know where its data lay, which no weights do.
static void addRunNotes(const fs::path &Path, Metadata &Notes) {
  RunFolder Run = RunFolder::around(Path);
  auto Is = [&](const fs::path &Own) {
    return Own.filename() == Path.filename();
  };
  if (std::ranges::none_of(Run.weightFiles(), Is))
    return;
  std::optional<Checkpoint> Beside = peekCheckpoint(
      Is(entryOf(Run.best())) ? Run.bestCheckpoint() : Run.checkpoint());
  if (Beside)
    addNotes(*Beside, Notes);
}

static TensorFile openFile(const Object &File, const std::string &Path) {
  if (File.Name.ends_with(".json")) {
    TensorFile Joined = openShards(File, Path);
    if (!File.Remote)
      addRunNotes(File.Name, Joined.Notes);
    return Joined;
  }
  SharedBytes Content = pin(File);
  if (isCheckpoint(Content)) {
    Checkpoint Stored = parseCheckpoint(Content, File.Name);
    TensorFile Scored = weightsOf(Stored, WeightSet::Averaged);
    addNotes(Stored, Scored.Notes);
    return Scored;
  }
  TensorFile Parsed = parseSafetensors(Content, File.Name);
  // The safetensors library saves one of some tied tensors, and notes the rest.
  for (const auto &[Dropped, Kept] : Parsed.Notes)
    if (auto Tied = Parsed.Tensors.find(Kept);
        Tied != Parsed.Tensors.end() && !Dropped.starts_with("ingot."))
      Parsed.Tensors.try_emplace(Dropped, Tied->second);
  if (!File.Remote)
    addRunNotes(File.Name, Parsed.Notes);
  migrateWeights(Content, Parsed.Notes);
  return Parsed;
}

/// The prefix, with its dot, and the path.
static std::pair<std::string, std::string>
splitPrefix(const std::string &Argument) {
  size_t Equals = Argument.find('=');
  std::error_code Ignored;
  if (Equals == std::string::npos || fs::exists(Argument, Ignored))
    return {"", Argument};
  std::string Prefix = Argument.substr(0, Equals);
  auto IsName = [](std::string_view Part) {
    return !Part.empty() && std::ranges::all_of(Part, [](unsigned char Byte) {
      return std::isalnum(Byte) != 0 || Byte == '_' || Byte >= 0x80;
    });
  };
  if (!std::ranges::all_of(split(Prefix, '.'), IsName))
    return {"", Argument};
  return {Prefix + ".", Argument.substr(Equals + 1)};
}

WeightSource openWeightSource(const std::string &Argument,
                              const WantedTensors &Wanted) {
  auto [Prefix, Given] = splitPrefix(Argument);
  Names All, Loaded;
  for (const auto &[Name, Shape] : Wanted.Shapes) {
    if (!Name.starts_with(Prefix))
      continue;
    All.insert(Name.substr(Prefix.size()));
    if (!Wanted.Fresh.contains(Name))
      Loaded.insert(Name.substr(Prefix.size()));
  }
  if (All.empty() && !Prefix.empty())
    throw UsageError("no tensor of the model starts with '{}', the prefix in "
                     "--weights; if that is part of a path, put ./ before it",
                     Prefix);

  std::error_code Ignored;
  std::string Path =
      fs::is_directory(Given, Ignored) ? findInFolder(Given) : entryOf(Given);
  std::vector<Object> Files = findObjects(Path, "; check --weights");
  TensorFile Stored;
  for (const Object &File : Files)
    overlay(Stored, openFile(File, Path));
  Names Has;
  for (const auto &[Name, Tensor] : Stored.Tensors)
    Has.insert(Name);

  // A prefix is taken only if it matches more tensors than any other does.
  WeightSource Source;
  std::vector<Renaming> Rules =
      findRenamings(Has, Loaded.empty() ? All : Loaded);
  Source.IsPrefixed = !Prefix.empty();
  Source.IsGuessed = Rules.size() == 1;
  Renaming Rule = Source.IsGuessed ? Rules.front() : Renaming();
  if (Source.IsGuessed)
    note(fmt::format(
        "the names in '{}' are read {} the prefix '{}{}'", Files.front().Name,
        Rule.Added.empty() ? "without" : "with", Rule.Removed, Rule.Added));
  else
    for (const Renaming &Tied : Rules)
      if (std::string Whole = Prefix + Tied.Added;
          !Tied.Added.empty() &&
          std::ranges::all_of(Stored.Tensors, [&](const auto &Named) {
            auto Shape = Wanted.Shapes.find(Whole + Named.first);
            return Shape == Wanted.Shapes.end() ||
                   Shape->second == Named.second.Shape;
          }))
        Source.Advice.push_back(fmt::format(
            "--weights {}={}", Whole.substr(0, Whole.size() - 1), Given));

  Source.Used.Notes = std::move(Stored.Notes);
  for (auto &[Name, Tensor] : Stored.Tensors) {
    std::string New = Rule.apply(Name);
    if (Loaded.contains(Name) || Has.contains(New) ||
        (!All.contains(New) && All.contains(Name)))
      New = Name;
    if (All.contains(New)) {
      Source.Used.Tensors[Prefix + New] = std::move(Tensor);
    } else {
      Source.Unused[Name] = std::move(Tensor);
      Source.Renamed[Name] = Prefix + New;
    }
  }
  return Source;
}

} // namespace ingot::runtime
