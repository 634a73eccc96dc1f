#include "runtime/io/images/Picture.h"

#include "runtime/io/formats/DataFile.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ingot::runtime {

using namespace std::string_view_literals;

Picture::Picture(int64_t Height, int64_t Width, int Channels,
                 const std::string &Path, bool IsDeep)
    : Height(Height), Width(Width), Channels(Channels), IsDeep(IsDeep) {
  if (Height < 1 || Width < 1)
    throw Error("'{}' has no pixels; replace it", Path);
  if (static_cast<uint64_t>(Height) > limits::Pixels / Width)
    throw Error("'{}' has {} x {} pixels, and the limit is {}; scale it down",
                Path, Width, Height, limits::Pixels);
  Pixels.resize((Height * Width * Channels + 3) * (IsDeep ? sizeof(float) : 1));
}

void Encoded::fail(std::string_view Format, std::string_view Cause) const {
  throw Error("'{}' is not a readable {} ({}); replace it", Path, Format,
              Cause);
}

static std::optional<int> readExif(std::string_view Exif) {
  constexpr uint64_t OrientationTag = 0x112;
  constexpr uint64_t EntryBytes = 12;
  if (constexpr auto Label = "Exif\0\0"sv; Exif.starts_with(Label))
    Exif.remove_prefix(Label.size());
  bool Big = Exif.starts_with('M');
  auto Read = [&](uint64_t At, uint64_t Size) {
    uint64_t Value = 0;
    for (uint64_t I = 0; I < Size && At + Size <= Exif.size(); ++I)
      Value = Value << 8 |
              static_cast<uint8_t>(Exif[At + (Big ? I : Size - 1 - I)]);
    return Value;
  };
  uint64_t Directory = Read(4, 4);
  for (uint64_t Entry = 0; Entry < Read(Directory, 2); ++Entry)
    if (uint64_t At = Directory + 2 + Entry * EntryBytes;
        Read(At, 2) == OrientationTag)
      return Read(At + 8, 2);
  return std::nullopt;
}

int findOrientation(std::string_view Exif, std::string_view Xmp) {
  std::optional<int> Found = readExif(Exif);
  for (std::string_view Key : {"tiff:Orientation=\"", "tiff:Orientation>"})
    if (size_t At = Xmp.find(Key); !Found && At != std::string_view::npos)
      Found = parseNumber<int>(Xmp.substr(At + Key.size(), 1));
  return Found && *Found >= 1 && *Found <= 8 ? *Found : 1;
}

using Decode = Picture (*)(const Encoded &);

static Decode findDecoder(std::string_view Start, const std::string &Path) {
  auto Has = [&](size_t At, std::string_view Magic) {
    return Start.size() >= At && Start.substr(At).starts_with(Magic);
  };
  bool IsNetpbm = Has(0, "P") && (Has(2, "\n") || Has(2, " ") || Has(2, "\r"));
  if (Has(0, "\xff\xd8"))
    return decodeJpeg;
  if (Has(0, "\x89PNG"))
    return decodePng;
  if (Has(0, "RIFF") && Has(8, "WEBP"))
    return decodeWebp;
  if (Has(0, "GIF87a") || Has(0, "GIF89a"))
    return decodeGif;
  if (Has(0, "II*\0"sv) || Has(0, "MM\0*"sv) || Has(0, "II+\0"sv) ||
      Has(0, "MM\0+"sv))
    return decodeTiff;
  if ((Has(0, "BM") && Has(15, "\0\0\0"sv)) ||
      (IsNetpbm && (Has(1, "5") || Has(1, "6"))))
    return decodeBitmap;

  struct Other {
    size_t At;
    std::string_view Magic;
    const char *Name;
  };
  for (auto [At, Magic, Name] : {Other{4, "ftypavi", "AVIF"},
                                 {4, "ftyphei", "HEIC"},
                                 {4, "ftypmif1", "HEIF"},
                                 {4, "jP  ", "JPEG 2000"},
                                 {0, "\xff\x4f\xff\x51", "JPEG 2000"},
                                 {4, "JXL ", "JPEG XL"},
                                 {0, "8BPS", "Photoshop's format"},
                                 {0, "P2\n", "plain PGM"},
                                 {0, "P3\n", "plain PPM"},
                                 {0, "P4\n", "PBM"}})
    if (Has(At, Magic))
      throw Error(
          "'{}' is a picture in {}, which cannot be read; convert it to "
          "PNG or JPEG",
          Path, Name);
  return nullptr;
}

bool isPicture(std::string_view Start, const std::string &Path) {
  return findDecoder(Start, Path) != nullptr;
}

/// ITU-R 601's.
static uint8_t luma(const uint8_t *Rgb) {
  return (Rgb[0] * 19595 + Rgb[1] * 38470 + Rgb[2] * 7471 + 0x8000) >> 16;
}
static float luma(const float *Rgb) {
  return Rgb[0] * 0.299F + Rgb[1] * 0.587F + Rgb[2] * 0.114F;
}

/// Takes \p Count pixels that lie \p Step values apart. Alpha is dropped, not
/// blended.
template <typename T, int Has, int Wants>
static void recolour(const T *From, int64_t Step, int64_t Count, T *To) {
  for (int64_t X = 0; X < Count; ++X, To += Wants) {
    const T *Pixel = From + X * Step;
    for (int Channel = 0; Channel < std::min(Wants, 3); ++Channel)
      To[Channel] = Has == 1     ? Pixel[0]
                    : Wants == 1 ? luma(Pixel)
                                 : Pixel[Channel];
    if constexpr (Wants == 4)
      To[3] = Has == 4 ? Pixel[3] : UINT8_MAX;
  }
}

template <typename T, int Has>
static auto *recolourTo(int Wants) {
  if (Wants == 1)
    return recolour<T, Has, 1>;
  return Wants == 3 ? recolour<T, Has, 3> : recolour<T, Has, 4>;
}

template <typename T>
static Picture turnUpright(const Picture &Stored, int Channels,
                           const std::string &Path) {
  int Turn = Stored.Orientation;
  bool Transposed = Turn >= 5;
  bool FromRight = Turn == 2 || Turn == 3 || Turn == 7 || Turn == 8;
  bool FromBottom = Turn == 3 || Turn == 4 || Turn == 6 || Turn == 7;
  Picture Upright(Transposed ? Stored.Width : Stored.Height,
                  Transposed ? Stored.Height : Stored.Width, Channels, Path,
                  Stored.IsDeep);
  const T *Corner = Stored.row<T>(FromBottom ? Stored.Height - 1 : 0) +
                    (FromRight ? Stored.Width - 1 : 0) * Stored.Channels;
  int64_t Across = FromRight ? -Stored.Channels : Stored.Channels;
  int64_t Down = (FromBottom ? -Stored.Width : Stored.Width) * Stored.Channels;
  if (Transposed)
    std::swap(Across, Down);
  auto *Recolour = Stored.Channels == 1   ? recolourTo<T, 1>(Channels)
                   : Stored.Channels == 3 ? recolourTo<T, 3>(Channels)
                                          : recolourTo<T, 4>(Channels);
  for (int64_t Y = 0; Y < Upright.Height; ++Y)
    Recolour(Corner + Y * Down, Across, Upright.Width, Upright.row<T>(Y));
  return Upright;
}

static Picture roundToBytes(const Picture &Deep, const std::string &Path) {
  Picture Flat(Deep.Height, Deep.Width, Deep.Channels, Path);
  Flat.Orientation = Deep.Orientation;
  std::transform(Deep.row<float>(0), Deep.row<float>(Deep.Height), Flat.row(0),
                 [](float Value) {
                   return Value > 0 ? std::lrint(std::min(Value, 255.F)) : 0;
                 });
  return Flat;
}

Picture decodePicture(const Encoded &File, int Channels) {
  Decode Decoder = findDecoder(File.Bytes, File.Path);
  if (!Decoder) {
    checkDataFile(File.Path, {std::as_bytes(std::span(File.Bytes)), nullptr});
    throw Error("'{}' is no picture in JPEG, PNG, WebP, GIF, TIFF, BMP, PGM or "
                "PPM, whatever its name says; convert it",
                File.Path);
  }
  Picture Stored = Decoder(File);
  if (Stored.IsDeep && !File.WantsDeep)
    Stored = roundToBytes(Stored, File.Path);
  if (Stored.Orientation == 1 && Stored.Channels == Channels)
    return Stored;
  return Stored.IsDeep ? turnUpright<float>(Stored, Channels, File.Path)
                       : turnUpright<uint8_t>(Stored, Channels, File.Path);
}

} // namespace ingot::runtime
