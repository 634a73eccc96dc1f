#include "runtime/io/data/ImageSource.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/data/Order.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/io/images/Picture.h"
#include "runtime/io/store/Local.h"
#include "runtime/support/Cores.h"
#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace fs = std::filesystem;

namespace ingot::runtime {
namespace {

struct Entry {
  Object File;
  /// Where its class's folder starts in its name, and where that folder ends.
  /// They are equal if it lies in none.
  size_t Start = 0;
  size_t Slash = 0;
  uint32_t Label = 0;

  std::string_view folder() const {
    return std::string_view(File.Name).substr(Start, Slash - Start);
  }
};

class Images final : public Source {
public:
  Images(std::vector<Entry> Found, ImageUse Use);

  void read(size_t Result, uint64_t Sample, Draw Random,
            std::byte *To) const override;
  std::string describe(size_t, uint64_t Sample) const override {
    return fmt::format("sample {}, '{}'", Sample, fileOf(Sample));
  }
  void hash(size_t Result, uint64_t First,
            std::span<uint64_t> Keys) const override;
  Stamp stamp(Range Samples) const override;
  std::string fileOf(uint64_t Sample) const override {
    return Files[Sample].File.Name;
  }
  std::string classOf(uint64_t Sample) const override {
    return composeAccents(Files[Sample].folder());
  }

private:
  static constexpr size_t PathResult = 2;

  std::vector<Entry> Files;
  ImageUse Use;
};

} // namespace

/// Such a file is taken for a picture without a look, and is an error if it is
/// none.
static bool hasImageExtension(std::string_view Name) {
  static constexpr std::array<std::string_view, 17> Extensions = {
      ".jpg", ".jpeg", ".jpe",  ".jfif", ".png", ".webp",
      ".gif", ".tif",  ".tiff", ".bmp",  ".dib", ".pgm",
      ".ppm", ".tga",  ".ico",  ".pcx",  ".dds"};
  return std::ranges::count(
             Extensions, abi::lowered(fs::path(Name).extension().native())) !=
         0;
}

std::vector<Object> listPictures(const std::string &Pattern,
                                 std::string_view Hint) {
  abi::UrlParts Url(Pattern);
  std::error_code Ignored;
  bool IsFolder = fs::is_directory(Pattern, Ignored);
  bool IsGlob = Url.Place.find_first_of(Wildcards) != std::string_view::npos;
  bool MayBeFolder = abi::lowered(Url.Scheme) == "s3://" &&
                     !hasImageExtension(Pattern) &&
                     Url.Place.find_first_of("*?") == std::string_view::npos;
  std::vector<Object> Found;
  if (IsFolder || MayBeFolder)
    Found = findBelow(Pattern);
  if (Found.empty() && (IsFolder || (MayBeFolder && !IsGlob)))
    throw Error("'{}' holds no files{}", Pattern, Hint);
  if (Found.empty())
    Found = findObjects(Pattern, Hint);
  std::erase_if(Found, [](const Object &File) {
    return isLitter(fs::path(File.Name).filename().native());
  });
  return Found;
}

static Entry placeInClass(Object File, std::string_view Pattern) {
  while (Pattern.ends_with('/'))
    Pattern.remove_suffix(1);
  std::string_view Name = File.Name;
  size_t Start = 0;
  size_t Slash = Name.rfind('/');
  if (Name.starts_with(Pattern) &&
      Name.substr(Pattern.size()).starts_with('/')) {
    Start = Name.find_first_not_of('/', Pattern.size());
    Slash = Name.find('/', Start);
  } else if (Slash != std::string_view::npos) {
    Start = Name.substr(0, Slash).rfind('/') + 1;
  }
  return {std::move(File), Start,
          Slash == std::string_view::npos ? Start : Slash};
}

/// Sorted by class and then by path.
static std::vector<Entry> keepImages(std::vector<Object> Files,
                                     const std::string &Pattern,
                                     bool WithClasses) {
  std::vector<Entry> Found;
  std::vector<Object> Doubtful;
  std::vector<std::string> Skipped;
  auto Keep = [&](Object &File) {
    if (Entry Next = placeInClass(std::move(File), Pattern);
        WithClasses && Next.folder().empty())
      Skipped.push_back(Next.File.Name);
    else
      Found.push_back(std::move(Next));
  };
  for (Object &File : Files)
    if (hasImageExtension(File.Name))
      Keep(File);
    else
      Doubtful.push_back(std::move(File));
  std::vector<std::string> Heads = readHeads(Doubtful, PictureHeadBytes);
  for (size_t I = 0; I < Doubtful.size(); ++I)
    if (isPicture(Heads[I], Doubtful[I].Name))
      Keep(Doubtful[I]);
    else
      Skipped.push_back(Doubtful[I].Name);

  std::string_view Wanted =
      WithClasses ? "a picture in a folder for its class" : "a picture";
  if (Found.empty())
    throw Error("there are no images: each must be {}{}", Wanted,
                Skipped.empty()
                    ? ""
                    : ", and '" + std::ranges::min(Skipped) + "' is not");
  if (!Skipped.empty())
    warn(fmt::format(
        "skipping '{}'{}: a sample is {}", std::ranges::min(Skipped),
        Skipped.size() == 1 ? ""
                            : fmt::format(" and {} more", Skipped.size() - 1),
        Wanted));
  std::ranges::sort(Found, [](const Entry &A, const Entry &B) {
    return A.folder() == B.folder()
               ? precedes(std::string_view(A.File.Name), B.File.Name)
               : precedes(composeAccents(A.folder()),
                          composeAccents(B.folder()));
  });
  return Found;
}

/// The folder of a whole set holds its parts, which are no classes.
static void checkNotParts(std::span<const Entry> Found,
                          std::span<const std::string> Classes) {
  auto IsAmong = [](std::string_view Name, std::string_view Words) {
    return std::ranges::count(split(Words, ' '), foldCase(Name)) != 0;
  };
  auto First = std::ranges::find_if(Found, [&](const Entry &Next) {
    return Next.folder().size() <= 8 &&
           IsAmong(Next.folder(), "train training");
  });
  if (First == Found.end())
    return;
  bool HasOther = std::ranges::any_of(Classes, [&](const std::string &Class) {
    return IsAmong(Class, "test testing val valid validation dev eval");
  });
  if (HasOther ||
      (Classes.size() == 1 &&
       First->File.Name.find('/', First->Slash + 1) != std::string::npos))
    throw Error(
        "the classes would be '{}', which are parts of a set; read '{}' "
        "in `data train`, and another in `data validation`, or if they "
        "are classes, rename them",
        fmt::join(Classes, "', '"), First->File.Name.substr(0, First->Slash));
}

static std::vector<std::string> chooseClasses(std::span<const Entry> Found,
                                              const std::string &Input,
                                              Purpose For, Codebook &Book) {
  std::optional<Coding> Saved = findCoding(Book.Known, Input);
  std::vector<std::string> Old;
  if (Saved && Saved->Categories.size() == 1)
    Old = Saved->Categories[0];
  std::set<std::string> Trained(Old.begin(), Old.end());
  std::vector<std::string> Classes;
  const Entry *Unseen = nullptr;
  for (const Entry &Next : Found) {
    std::string Class = composeAccents(Next.folder());
    if (!Classes.empty() && Classes.back() == Class)
      continue;
    if (!isUtf8(Class))
      throw Error("the name of the folder {:?} is not UTF-8; rename it", Class);
    if (!Unseen && !Trained.contains(Class))
      Unseen = &Next;
    Classes.push_back(std::move(Class));
  }
  if (!Unseen)
    return Old;
  checkNotParts(Found, Classes);
  if (!Old.empty() && !(For == Purpose::Training && Book.mayRelearn(Input)))
    throw Error("'{}' is of the class '{}', which is not among the {} learned "
                "in training{}\n  {}",
                Unseen->File.Name, Unseen->folder(), Old.size(),
                suggest(Unseen->folder(), Old),
                For == Purpose::Training
                    ? "to learn this data's classes, " + Book.adviseFresh(Input)
                    : "rename the folder or remove it");
  if (For == Purpose::Prediction)
    throw Error("the weights lack the classes of input '{}'; give --weights "
                "that this model's training saved",
                Input);
  if (!Old.empty())
    note(fmt::format("the classes of input '{}' are learned anew", Input));
  saveCoding(Book.Known, Input, {{}, {}, {}, {Classes}});
  return Classes;
}

static void sayClasses(std::span<const std::string> Classes,
                       std::span<const Entry> Found) {
  constexpr size_t MostShown = 20;
  std::vector<uint64_t> Counts(Classes.size());
  for (const Entry &Next : Found)
    ++Counts[Next.Label];
  std::string List;
  for (size_t Id = 0; Id < std::min(Classes.size(), MostShown); ++Id)
    List += fmt::format("{}{:?} ({})", Id == 0 ? "" : ", ", Classes[Id],
                        Counts[Id]);
  if (Classes.size() > MostShown)
    List += fmt::format(", and {} more", Classes.size() - MostShown);
  note(fmt::format("found {} images in {} class{}: {}", Found.size(),
                   Classes.size(), Classes.size() == 1 ? "" : "es", List));
}

static void labelAll(std::span<Entry> Found, const Target &Label, Purpose For,
                     Codebook &Book) {
  if (Label.elements() != 1)
    throw Error("invalid program: input '{}' is not one class", Label.Input);
  std::vector<std::string> Classes =
      chooseClasses(Found, Label.Input, For, Book);
  std::map<std::string_view, uint32_t> Ids;
  for (const std::string &Class : Classes)
    Ids.emplace(Class, Ids.size());
  uint32_t Most = 0;
  for (Entry &Next : Found) {
    Next.Label = Ids.at(composeAccents(Next.folder()));
    Most = std::max(Most, Next.Label);
  }
  if (For == Purpose::Training)
    sayClasses(Classes, Found);
  checkIdsFit(fmt::format("there are {} classes", Classes.size()), Label, Most,
              Classes.size(), Book.roomFor(Label.Input));
}

static int channelsOf(const Target &Image) {
  const std::vector<int64_t> &Shape = Image.Shape;
  int64_t Channels = Shape.size() == 3 ? Shape[2] : 1;
  if (Shape.size() < 2 || Shape.size() > 3 || Shape[0] < 1 || Shape[1] < 1 ||
      (Channels != 1 && Channels != 3 && Channels != 4))
    throw Error("invalid program: input '{}' is not an image", Image.Input);
  return static_cast<int>(Channels);
}

Images::Images(std::vector<Entry> Found, ImageUse Wanted)
    : Files(std::move(Found)), Use(std::move(Wanted)) {
  Starts.push_back(Files.size());
  std::vector<Object> Ends = {Files.front().File, Files.back().File};
  Path = nameAll(std::span(Ends).first(std::min(Ends.size(), Files.size())));
  SideResult = PathResult;
  // Most threads that fetch small objects wait on the network.
  constexpr unsigned Fetchers = 32;
  constexpr unsigned Decoders = 16;
  if (Use.Image)
    Threads = Files.front().File.Remote ? Fetchers
                                        : std::min(usableCores(), Decoders);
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
  const Entry &Own = Files[Sample];
  const Target &Into = (Result == 1 ? Use.Label : Use.Image).value();
  if (Result == 1) {
    convert(DataType::U32, reinterpret_cast<const std::byte *>(&Own.Label),
            Into.Type, To, 1);
    return;
  }
  int Channels = channelsOf(Into);
  Frame View = {Into.Shape[0], Into.Shape[1]};
  View.Stretched = Use.Reader.stretch();
  if (Random) {
    int64_t Reach = Use.Reader.crop();
    View.Down = static_cast<int64_t>(mix(*Random, 0) % (2 * Reach + 1)) - Reach;
    View.Right =
        static_cast<int64_t>(mix(*Random, 1) % (2 * Reach + 1)) - Reach;
    View.Mirrored = Use.Reader.flip() && mix(*Random, 2) % 2 == 1;
  }
  SharedBytes Content = fetch(Own.File);
  checkNotRewritten(Own.File);
  Picture Seen = resample(
      decodePicture({asText(Content.Bytes), Own.File.Name, isFloat(Into.Type)},
                    Channels),
      View);
  convert(Seen.IsDeep ? DataType::F32 : DataType::U8,
          reinterpret_cast<std::byte *>(Seen.Pixels.data()), Into.Type, To,
          Into.elements());
}

// No file is read: a picture is known by its own name and its size.
void Images::hash(size_t Result, uint64_t First,
                  std::span<uint64_t> Keys) const {
  for (uint64_t &Key : Keys) {
    const Entry &Own = Files[First++];
    std::string_view Name = Own.File.Name;
    if (Result == 0)
      Key = mix(Own.File.Size,
                hashOf(composeAccents(Name.substr(Name.rfind('/') + 1))));
    else
      Key = hashOf(composeAccents(Result == PathResult ? Name.substr(Own.Start)
                                                       : Own.folder()));
  }
}

Stamp Images::stamp(Range Samples) const {
  constexpr uint64_t MostRead = 256;
  Stamp Own = stampByKeys(Samples, PathResult + 1);
  for (uint64_t I = Samples.First; I < Samples.End; ++I)
    if (const Object &File = Files[I].File; File.Remote) {
      Own.Place = mix(Own.Place, hashOf(File.Name));
      Own.Detail = mix(Own.Detail, hashOf(File.Version));
    } else if (File.Size != 0 &&
               (I - Samples.First) % (Samples.size() / MostRead + 1) == 0) {
      Own.Detail = mix(Own.Detail, hashOf(fetch(File).Bytes));
    }
  return Own;
}

std::shared_ptr<Source> openImages(const std::string &Pattern,
                                   std::vector<Object> Files,
                                   const ImageUse &Use, Purpose For,
                                   Codebook &Book) {
  std::vector<Entry> Found =
      keepImages(std::move(Files), Pattern, Use.Label.has_value());
  if (Use.Label)
    labelAll(Found, *Use.Label, For, Book);
  return std::make_shared<Images>(std::move(Found), Use);
}

} // namespace ingot::runtime
