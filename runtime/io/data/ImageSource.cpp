#include "runtime/io/data/ImageSource.h"

#include "runtime/io/data/Column.h"
#include "runtime/io/data/Order.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/io/formats/Picture.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/support/Cores.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"
#include "runtime/support/Text.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

namespace fs = std::filesystem;

namespace ingot::runtime {
namespace {

struct Entry {
  Object File;
  /// The folder that names its class; empty if it lies in none.
  std::string Class;
};

class Images final : public Source {
public:
  Images(std::vector<Entry> Found, const abi::Reader &Reader,
         const abi::Tensor *Image, const abi::Tensor *Label,
         std::span<const std::string> Classes);

  void read(size_t Result, uint64_t Sample, Draw Random,
            std::byte *To) const override;
  std::string describe(size_t, uint64_t Sample) const override {
    return fmt::format("sample {}, '{}'", Sample, fileOf(Sample));
  }
  uint64_t fingerprint(size_t Result) const override;
  std::string fileOf(uint64_t Sample) const override {
    return Files[Sample].Name;
  }

private:
  std::vector<Object> Files;
  std::vector<uint32_t> Labels;
  const abi::Reader &Reader;
  const abi::Tensor *Image;
  const abi::Tensor *Label;
};

} // namespace

static bool hasImageExtension(std::string_view Name) {
  std::string Extension = foldCase(fs::path(Name).extension().string());
  return Extension == ".jpg" || Extension == ".jpeg" || Extension == ".png";
}

/// What file managers and archivers leave behind.
static bool isLitter(const fs::path &Path) {
  std::string Name = Path.filename();
  return Name.starts_with('.') || Name == "__MACOSX" || Name == "Thumbs.db" ||
         Name == "desktop.ini";
}

static void listFolder(const fs::path &Folder, const std::string &Class,
                       int Depth, std::vector<Entry> &Found) {
  if (Depth > limits::FolderDepth)
    throw Error("'{}' lies more than {} folders deep, which is the limit; look "
                "for a link that leads in a circle",
                Folder.string(), limits::FolderDepth);
  std::error_code Failure;
  for (fs::directory_iterator Next(Folder, Failure);
       !Failure && Next != fs::directory_iterator(); Next.increment(Failure)) {
    if (isLitter(Next->path()))
      continue;
    std::error_code Ignored; // Reading a broken link reports it.
    if (Next->is_directory(Ignored))
      listFolder(Next->path(),
                 Depth == 0 ? Next->path().filename().string() : Class,
                 Depth + 1, Found);
    else
      Found.push_back({{Next->path(), 0, "", nullptr}, Class});
  }
  if (Failure)
    throw Error("cannot list '{}': {}", Folder.string(), Failure.message());
}

static std::vector<Entry> listFiles(std::string Pattern, std::string_view Hint,
                                    bool WithClasses) {
  std::vector<Entry> Found;
  std::error_code Ignored;
  if (fs::is_directory(Pattern, Ignored)) {
    listFolder(Pattern, "", 0, Found);
    return Found;
  }
  bool IsUrl = Pattern.find("://") != std::string::npos;
  if (IsUrl && !hasImageExtension(Pattern) &&
      Pattern.find_first_of("*?[") == std::string::npos)
    Pattern += fmt::format("{}{}*", Pattern.ends_with('/') ? "" : "/",
                           WithClasses ? "*/" : "");
  for (Object &File : findObjects(Pattern, Hint)) {
    fs::path Path = File.Name;
    if (!isLitter(Path))
      Found.push_back({std::move(File), Path.parent_path().filename()});
  }
  return Found;
}

/// Sorted by class and then by path.
static std::vector<Entry> listImages(const std::string &Pattern,
                                     std::string_view Hint, bool WithClasses) {
  std::vector<Entry> Found = listFiles(Pattern, Hint, WithClasses);
  for (Entry &Next : Found)
    Next.Class = composeAccents(Next.Class);
  std::ranges::sort(Found, {}, [](const Entry &Next) {
    return std::tie(Next.Class, Next.File.Name);
  });
  std::string Example;
  size_t Skipped = std::erase_if(Found, [&](const Entry &Next) {
    bool Skips = !hasImageExtension(Next.File.Name) ||
                 (WithClasses && Next.Class.empty());
    if (Skips && Example.empty())
      Example = Next.File.Name;
    return Skips;
  });
  std::string_view Wanted =
      WithClasses ? "a .jpg, .jpeg or .png file in a folder for its class"
                  : "a .jpg, .jpeg or .png file";
  // A URL that is refused here may hold a password, so it is not shown.
  if (Found.empty() && Skipped == 0)
    throw Error("'{}' holds no files{}",
                Pattern.find("://") == std::string::npos ? Pattern : "the URL",
                Hint);
  if (Found.empty())
    throw Error("there are no images: each must be {}, and '{}' is not", Wanted,
                Example);
  if (Skipped != 0)
    warn(fmt::format(
        "skipping '{}'{}: an image is {}", Example,
        Skipped == 1 ? "" : fmt::format(" and {} more", Skipped - 1), Wanted));
  return Found;
}

static void checkUtf8(const Entry &Next) {
  for (std::string_view Rest = Next.Class; !Rest.empty();) {
    std::optional<Character> Letter = decodeCharacter(Rest);
    if (!Letter)
      throw Error("the name of the folder {:?} is not UTF-8; rename it",
                  Next.Class);
    Rest.remove_prefix(Letter->Spelling.size());
  }
}

static std::vector<std::string> chooseClasses(std::span<const Entry> Found,
                                              const std::string &Input,
                                              Purpose For, Learned &Known) {
  std::optional<Coding> Saved = findCoding(Known, Input);
  if (Saved && Saved->Categories.size() != 1)
    Saved.reset();
  std::set<std::string> Old;
  if (Saved)
    Old.insert(Saved->Categories[0].begin(), Saved->Categories[0].end());
  std::vector<std::string> Classes;
  const Entry *Unseen = nullptr;
  for (const Entry &Next : Found) {
    if (!Classes.empty() && Classes.back() == Next.Class)
      continue;
    checkUtf8(Next);
    Classes.push_back(Next.Class);
    if (!Unseen && !Old.contains(Next.Class))
      Unseen = &Next;
  }
  if (!Unseen)
    return Saved->Categories[0];
  if (Saved && For != Purpose::Retraining)
    throw Error("'{}' is of the class '{}', which is not among the {} learned "
                "in training{}\n  {}",
                Unseen->File.Name, Unseen->Class, Old.size(),
                suggest(Unseen->Class, Saved->Categories[0]),
                For == Purpose::Training
                    ? "to learn this data's classes, start the layers that "
                      "depend on them afresh with --fresh"
                    : "rename the folder or remove it");
  if (For == Purpose::Prediction)
    throw Error("the weights lack the classes of input '{}'; give --weights "
                "that this model's training saved",
                Input);
  if (Saved)
    note(fmt::format("the classes of input '{}' are learned anew", Input));
  saveCoding(Known, Input, {{}, {}, {}, {Classes}});
  return Classes;
}

static int channelsOf(const abi::Tensor &Image) {
  std::span<const int64_t> Shape = sampleShape(Image);
  int64_t Channels = Shape.size() == 3 ? Shape[2] : 1;
  if (Shape.size() < 2 || Shape.size() > 3 || Shape[0] < 1 || Shape[1] < 1 ||
      (Channels != 1 && Channels != 3 && Channels != 4))
    throw Error("invalid program: input '{}' is not an image", Image.name());
  return static_cast<int>(Channels);
}

Images::Images(std::vector<Entry> Found, const abi::Reader &Reader,
               const abi::Tensor *Image, const abi::Tensor *Label,
               std::span<const std::string> Classes)
    : Reader(Reader), Image(Image), Label(Label) {
  std::map<std::string_view, uint32_t> Ids;
  for (const std::string &Class : Classes)
    Ids.emplace(Class, Ids.size());
  for (Entry &Next : Found) {
    Files.push_back(std::move(Next.File));
    Labels.push_back(Label ? Ids.at(Next.Class) : 0);
  }
  Starts.push_back(Files.size());
  Path = nameAll(Files);
  // Most threads that fetch small objects wait on the network.
  constexpr unsigned Fetchers = 32;
  constexpr unsigned Decoders = 16;
  if (Image)
    Threads =
        Files.front().Remote ? Fetchers : std::min(usableCores(), Decoders);

  uint32_t Most = std::ranges::max(Labels);
  if (std::array<std::byte, sizeof(uint64_t)> Narrow{};
      Label && !convert(DataType::U32, reinterpret_cast<std::byte *>(&Most),
                        typeOf(*Label), Narrow.data(), 1))
    throw Error("there are {} classes, which input '{}' of type {} cannot "
                "number; make it i32",
                Classes.size(), Label->name(), nameOf(typeOf(*Label)));
}

/// Unmapping a file would interrupt every core that runs a kernel.
static SharedBytes fetch(const Object &Wanted) {
  constexpr off_t LargestCopied = 1 << 24;
  if (Wanted.Remote)
    return pin(Wanted);
  File In(Wanted.Name, O_RDONLY | O_NONBLOCK);
  off_t Size = ::lseek(In.descriptor(), 0, SEEK_END);
  if (Size < 0)
    In.fail("read");
  if (Size > LargestCopied)
    return readFile(Wanted.Name);
  std::vector<std::byte> Buffer(Size);
  ssize_t Got = ::pread(In.descriptor(), Buffer.data(), Size, 0);
  if (Got < 0)
    In.fail("read");
  Buffer.resize(Got);
  return SharedBytes::adopt(std::move(Buffer));
}

void Images::read(size_t Result, uint64_t Sample, Draw Random,
                  std::byte *To) const {
  if (Result == 1) {
    convert(DataType::U32, reinterpret_cast<const std::byte *>(&Labels[Sample]),
            typeOf(*Label), To, 1);
    return;
  }
  int Channels = channelsOf(*Image);
  Frame View = {sampleShape(*Image)[0], sampleShape(*Image)[1]};
  if (Random) {
    int64_t Reach = Reader.crop();
    View.Down = static_cast<int64_t>(mix(*Random, 0) % (2 * Reach + 1)) - Reach;
    View.Right =
        static_cast<int64_t>(mix(*Random, 1) % (2 * Reach + 1)) - Reach;
    View.Mirrored = Reader.flip() && mix(*Random, 2) % 2 == 1;
  }
  const Object &Wanted = Files[Sample];
  std::vector<uint8_t> Pixels =
      resample(decodePicture(fetch(Wanted).Bytes, Wanted.Name, Channels), View);
  convert(DataType::U8, reinterpret_cast<std::byte *>(Pixels.data()),
          typeOf(*Image), To, Pixels.size());
}

uint64_t Images::fingerprint(size_t Result) const {
  uint64_t Hash = fingerprintOf("images", std::as_bytes(std::span(Labels)));
  for (size_t I = 0; I < Files.size(); I += Files.size() / 64 + 1)
    Hash =
        mix(Hash, Files[I].Remote ? Files[I].Size
                                  : fingerprintOf("", fetch(Files[I]).Bytes));
  return Hash;
}

std::shared_ptr<Source>
openImages(const std::string &Pattern, std::string_view Hint,
           const abi::Reader &Reader, const abi::Tensor *Image,
           const abi::Tensor *Label, Purpose For, Learned &Known) {
  if (Label && arrayBytes(DataType::U8, sampleShape(*Label)) != 1)
    throw Error("invalid program: input '{}' is not one class", Label->name());
  std::vector<Entry> Found = listImages(Pattern, Hint, Label != nullptr);
  std::vector<std::string> Classes;
  if (Label)
    Classes = chooseClasses(Found, Label->name(), For, Known);
  return std::make_shared<Images>(std::move(Found), Reader, Image, Label,
                                  Classes);
}

} // namespace ingot::runtime
