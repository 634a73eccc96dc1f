#include "runtime/io/formats/Picture.h"

#include "runtime/io/formats/DataFile.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace ingot::runtime {

Picture::Picture(int64_t Height, int64_t Width, int Channels,
                 const std::string &Path)
    : Height(Height), Width(Width), Channels(Channels) {
  if (static_cast<uint64_t>(Height * Width) > limits::Pixels)
    throw Error("'{}' has {} x {} pixels, and the limit is {}; scale it down",
                Path, Width, Height, limits::Pixels);
  Pixels.resize(Height * Width * Channels);
}

int readOrientation(std::span<const uint8_t> Exif) {
  constexpr uint64_t OrientationTag = 0x112;
  constexpr uint64_t EntryBytes = 12;
  bool Big = !Exif.empty() && Exif[0] == 'M';
  auto Read = [&](uint64_t At, uint64_t Size) {
    uint64_t Value = 0;
    for (uint64_t I = 0; I < Size && At + Size <= Exif.size(); ++I)
      Value = Value << 8 | Exif[At + (Big ? I : Size - 1 - I)];
    return Value;
  };
  uint64_t Directory = Read(4, 4);
  for (uint64_t Entry = 0; Entry < Read(Directory, 2); ++Entry)
    if (uint64_t At = Directory + 2 + Entry * EntryBytes;
        Read(At, 2) == OrientationTag) {
      uint64_t Value = Read(At + 8, 2);
      return Value >= 1 && Value <= 8 ? static_cast<int>(Value) : 1;
    }
  return 1;
}

/// Alpha is dropped, not blended, and grey is ITU-R 601's luma.
static void recolour(const uint8_t *From, int Has, uint8_t *To, int Wants) {
  if (Wants == 1) {
    To[0] =
        Has == 1
            ? From[0]
            : (From[0] * 19595 + From[1] * 38470 + From[2] * 7471 + 0x8000) >>
                  16;
    return;
  }
  for (int Channel = 0; Channel < 3; ++Channel)
    To[Channel] = From[Has == 1 ? 0 : Channel];
  if (Wants == 4)
    To[3] = Has == 4 ? From[3] : UINT8_MAX;
}

static Picture decodeAny(std::span<const std::byte> Bytes,
                         const std::string &Path) {
  std::string_view Start = asText(Bytes);
  if (Start.starts_with("\xff\xd8"))
    return decodeJpeg(Bytes, Path);
  if (Start.starts_with("\x89PNG"))
    return decodePng(Bytes, Path);
  checkDataFile(Path, {Bytes, nullptr});
  throw Error("'{}' is neither JPEG nor PNG, whatever its name says; convert "
              "it",
              Path);
}

Picture decodePicture(std::span<const std::byte> Bytes, const std::string &Path,
                      int Channels) {
  Picture Stored = decodeAny(Bytes, Path);
  int Turn = Stored.Orientation;
  if (Turn == 1 && Stored.Channels == Channels)
    return Stored;
  bool Transposed = Turn >= 5;
  bool FromRight = Turn == 2 || Turn == 3 || Turn == 7 || Turn == 8;
  bool FromBottom = Turn == 3 || Turn == 4 || Turn == 6 || Turn == 7;
  Picture Upright(Transposed ? Stored.Width : Stored.Height,
                  Transposed ? Stored.Height : Stored.Width, Channels, Path);
  for (int64_t Y = 0; Y < Upright.Height; ++Y)
    for (int64_t X = 0; X < Upright.Width; ++X) {
      int64_t Row = Transposed ? X : Y;
      int64_t Column = Transposed ? Y : X;
      recolour(Stored.row(FromBottom ? Stored.Height - 1 - Row : Row) +
                   (FromRight ? Stored.Width - 1 - Column : Column) *
                       Stored.Channels,
               Stored.Channels, Upright.row(Y) + X * Channels, Channels);
    }
  return Upright;
}

} // namespace ingot::runtime
