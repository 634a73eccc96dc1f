#include "runtime/trainer/checkpoint/WeightFiles.h"

#include "runtime/io/store/Settings.h"
#include "runtime/support/Error.h"

#include <fnmatch.h>

#include <set>

namespace fs = std::filesystem;

namespace ingot::runtime {

uint64_t weightFileLimit() {
  return uint64_t{countVariable("INGOT_WEIGHT_FILE_MIB", 5 << 10, 1 << 30)}
         << 20;
}

static fs::path indexOf(fs::path Path) { return Path += ".index.json"; }

fs::path entryOf(const fs::path &Path) {
  std::error_code Ignored;
  return !fs::exists(Path, Ignored) && fs::exists(indexOf(Path), Ignored)
             ? indexOf(Path)
             : Path;
}

std::vector<fs::path> filesOf(const fs::path &Path) {
  std::vector<fs::path> Files;
  for (const fs::path &Entry :
       {Path, indexOf(Path), AtomicFile::temporaryPath(indexOf(Path))})
    if (fs::exists(Entry))
      Files.push_back(Entry);
  std::string Shard =
      Path.stem().string() + "-[0-9]*-[0-9]*-of-[0-9]*.safetensors";
  std::error_code Missing;
  for (const fs::directory_entry &Entry :
       fs::directory_iterator(Path.parent_path(), Missing))
    for (const fs::path &Pattern :
         {fs::path(Shard), AtomicFile::temporaryPath(Shard)})
      if (::fnmatch(Pattern.c_str(), Entry.path().filename().c_str(), 0) == 0)
        Files.push_back(Entry.path());
  return Files;
}

void saveWeights(const TensorFile &Content, const fs::path &Path,
                 uint64_t Step) {
  std::vector<TensorFile> Shards{{{}, Content.Notes}};
  uint64_t Limit = weightFileLimit(), Filled = 0, Total = 0;
  for (const auto &[Name, Tensor] : Content.Tensors) {
    if (Filled != 0 && Filled + Tensor.bytes() > Limit) {
      Shards.push_back({{}, Content.Notes});
      Filled = 0;
    }
    Shards.back().Tensors[Name] = Tensor;
    Filled += Tensor.bytes();
    Total += Tensor.bytes();
  }
  std::set<fs::path> Current{Shards.size() == 1 ? Path : indexOf(Path)};
  if (Shards.size() == 1) {
    saveSafetensors(Content, Path);
  } else {
    std::map<std::string, std::string> Places;
    for (size_t Number = 0; const TensorFile &Shard : Shards) {
      std::string File =
          fmt::format("{}-{}-{:05}-of-{:05}.safetensors", Path.stem().string(),
                      Step, ++Number, Shards.size());
      saveSafetensors(Shard, *Current.insert(Path.parent_path() / File).first);
      for (const auto &[Name, Tensor] : Shard.Tensors)
        Places[Name] = File;
    }
    updateFile(indexOf(Path), formatIndex(Places, Total));
  }
  for (const fs::path &Old : filesOf(Path))
    if (!Current.contains(Old))
      removeFile(Old);
}

TensorFile
joinShards(const SharedBytes &Index, const std::string &Name,
           const std::function<TensorFile(const std::string &)> &Open) {
  TensorFile Whole;
  std::map<std::string, TensorFile> Shards;
  for (const auto &[Wanted, File] : parseIndex(Index, Name)) {
    auto [Shard, IsNew] = Shards.try_emplace(File);
    if (IsNew) {
      Shard->second = Open(File);
      Whole.Notes.merge(Shard->second.Notes);
    }
    auto Tensor = Shard->second.Tensors.extract(Wanted);
    if (!Tensor)
      throw Error("'{}' lacks the tensor '{}', which '{}' places there", File,
                  Wanted, Name);
    Whole.Tensors.insert(std::move(Tensor));
  }
  return Whole;
}

TensorFile openSaved(const fs::path &Path) {
  auto Open = [&](const fs::path &File) {
    fs::path Own = Path.parent_path() / File;
    return parseSafetensors(readFile(Own), Own);
  };
  fs::path Entry = entryOf(Path);
  return Entry == Path ? Open(Path.filename())
                       : joinShards(readFile(Entry), Entry, Open);
}

} // namespace ingot::runtime
