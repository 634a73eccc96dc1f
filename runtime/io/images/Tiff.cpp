#include "runtime/io/formats/Limits.h"
#include "runtime/io/images/Picture.h"
#include "runtime/support/DataType.h"
#include "runtime/support/Error.h"
#include "runtime/support/SharedObject.h"

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <memory>

namespace ingot::runtime {

namespace {

/// It brings a library for each compression, some under the GPL, and so is not
/// linked into every model.
struct Library : SharedObject {
  explicit Library(const std::string &Path)
      : SharedObject(require("libtiff.so.6",
                             fmt::format("'{}' is a TIFF, which takes libtiff; "
                                         "install it (libtiff6 on Debian)",
                                         Path)),
                     "libtiff") {
    SetErrorHandler(nullptr);
    SetWarningHandler(nullptr);
  }

  INGOT_IMPORT(SetErrorHandler, TIFFSetErrorHandler);
  INGOT_IMPORT(SetWarningHandler, TIFFSetWarningHandler);
  INGOT_IMPORT(Open, TIFFClientOpen);
  INGOT_IMPORT(Close, TIFFClose);
  INGOT_IMPORT(Get, TIFFGetFieldDefaulted);
  INGOT_IMPORT(Set, TIFFSetField);
  INGOT_IMPORT(IsTiled, TIFFIsTiled);
  INGOT_IMPORT(ReadTile, TIFFReadTile);
  INGOT_IMPORT(ReadScanline, TIFFReadScanline);
  INGOT_IMPORT(ReadColours, TIFFReadRGBAImageOriented);
};

class Tiff {
public:
  Tiff(const Library &Api, const Encoded &File);
  Tiff(const Tiff &) = delete;
  Tiff &operator=(const Tiff &) = delete;
  ~Tiff() { Api.Close(Handle); }

  Picture decode();

private:
  template <typename T>
  T get(uint32_t Tag) const {
    T Value = 0;
    Api.Get(Handle, Tag, &Value); // NOLINT(cppcoreguidelines-pro-type-vararg)
    return Value;
  }
  void require(bool Holds) const {
    if (!Holds)
      File.fail("TIFF", "it is truncated, damaged, or of an unusual kind");
  }
  std::optional<DataType> findDeepGrey() const;
  void readGrey(DataType Type, Picture &Into);
  void readColours(Picture &Into);

  const Library &Api;
  const Encoded &File;
  uint64_t At = 0;
  TIFF *Handle;
};

} // namespace

Tiff::Tiff(const Library &Api, const Encoded &File) : Api(Api), File(File) {
  auto Read = [](thandle_t Self, void *To, tmsize_t Size) -> tmsize_t {
    auto &Own = *static_cast<Tiff *>(Self);
    std::string_view Bytes = Own.File.Bytes;
    size_t Got = Bytes.copy(static_cast<char *>(To), Size,
                            std::min(Own.At, Bytes.size()));
    Own.At += Got;
    return static_cast<tmsize_t>(Got);
  };
  auto Seek = [](thandle_t Self, toff_t By, int From) -> toff_t {
    auto &Own = *static_cast<Tiff *>(Self);
    if (From != SEEK_SET)
      By += From == SEEK_CUR ? Own.At : Own.File.Bytes.size();
    return Own.At = By;
  };
  Handle = Api.Open(
      "", "rm", this, Read, Read, Seek, [](thandle_t) { return 0; },
      [](thandle_t Self) -> toff_t {
        return static_cast<Tiff *>(Self)->File.Bytes.size();
      },
      nullptr, nullptr);
  require(Handle != nullptr);
}

std::optional<DataType> Tiff::findDeepGrey() const {
  auto Bits = get<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  if (Bits <= 8 || get<uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1)
    return std::nullopt;
  auto Format = get<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  char Kind = Format == SAMPLEFORMAT_INT ? 'i' : 'u';
  return dataTypeNamed(
      fmt::format("{}{}", Format == SAMPLEFORMAT_IEEEFP ? 'f' : Kind, Bits));
}

/// Only u16 has a full range to scale by. Other values stay as they are.
void Tiff::readGrey(DataType Type, Picture &Into) {
  bool IsTiled = Api.IsTiled(Handle) != 0;
  int64_t Width = IsTiled ? get<uint32_t>(TIFFTAG_TILEWIDTH) : Into.Width;
  int64_t Height = IsTiled ? get<uint32_t>(TIFFTAG_TILELENGTH) : 1;
  require(Width > 0 && Height > 0 &&
          static_cast<uint64_t>(Height) <= limits::Pixels / Width);
  std::vector<std::byte> Block(Width * Height * sizeOf(Type));
  for (int64_t Top = 0; Top < Into.Height; Top += Height)
    for (int64_t Left = 0; Left < Into.Width; Left += Width) {
      require((IsTiled ? Api.ReadTile(Handle, Block.data(), Left, Top, 0, 0)
                       : Api.ReadScanline(Handle, Block.data(), Top, 0)) >= 0);
      for (int64_t Y = 0; Y < std::min(Height, Into.Height - Top); ++Y)
        convert(Type, &Block[Y * Width * sizeOf(Type)], DataType::F32,
                reinterpret_cast<std::byte *>(Into.row<float>(Top + Y) + Left),
                std::min(Width, Into.Width - Left));
    }
  if (Type == DataType::U16)
    for (float &Value :
         std::span(Into.row<float>(0), Into.row<float>(Into.Height)))
      Value /= DeepScale;
}

void Tiff::readColours(Picture &Into) {
  uint16_t Count = 0;
  uint16_t *Kinds = nullptr;
  // NOLINTBEGIN(cppcoreguidelines-pro-type-vararg)
  Api.Get(Handle, TIFFTAG_EXTRASAMPLES, &Count, &Kinds);
  // Otherwise the library multiplies each colour by its alpha.
  if (uint16_t Kind = EXTRASAMPLE_ASSOCALPHA;
      Count == 1 && *Kinds == EXTRASAMPLE_UNASSALPHA)
    Api.Set(Handle, TIFFTAG_EXTRASAMPLES, 1, &Kind);
  // NOLINTEND(cppcoreguidelines-pro-type-vararg)
  // Asking for the file's own orientation leaves the rows as they are stored.
  require(Api.ReadColours(Handle, Into.Width, Into.Height,
                          Into.row<uint32_t>(0), Into.Orientation,
                          /*stop_on_error=*/1) != 0);
}

Picture Tiff::decode() {
  std::optional<DataType> Deep = findDeepGrey();
  Picture Result(get<uint32_t>(TIFFTAG_IMAGELENGTH),
                 get<uint32_t>(TIFFTAG_IMAGEWIDTH), Deep ? 1 : 4, File.Path,
                 Deep.has_value());
  Result.Orientation =
      std::clamp<int>(get<uint16_t>(TIFFTAG_ORIENTATION), 1, 8);
  require(get<uint32_t>(TIFFTAG_TILEDEPTH) <= 1);
  if (Deep)
    readGrey(*Deep, Result);
  else
    readColours(Result);
  return Result;
}

Picture decodeTiff(const Encoded &File) {
  static const Library Api(File.Path);
  return Tiff(Api, File).decode();
}

} // namespace ingot::runtime
