/// \file
/// Decoding pictures as Pillow does, and fitting one to an input.

#ifndef INGOT_RUNTIME_IO_IMAGES_PICTURE_H
#define INGOT_RUNTIME_IO_IMAGES_PICTURE_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ingot::runtime {

/// Rows of pixels from the top, each of 1 (grey), 3 (RGB) or 4 (RGBA) values
/// from 0 to 255.
struct Picture {
  Picture() = default;
  /// Refuses a size beyond the limit.
  Picture(int64_t Height, int64_t Width, int Channels, const std::string &Path,
          bool IsDeep = false);

  /// \p T is float for a deep picture.
  template <typename T = uint8_t>
  T *row(int64_t Y) {
    return reinterpret_cast<T *>(Pixels.data()) + Y * Width * Channels;
  }
  template <typename T = uint8_t>
  const T *row(int64_t Y) const {
    return reinterpret_cast<const T *>(Pixels.data()) + Y * Width * Channels;
  }

  int64_t Height = 0;
  int64_t Width = 0;
  int Channels = 0;
  /// Whether its values are floats, which keep more than 8 bits.
  bool IsDeep = false;
  /// Four values can be loaded from any of them on.
  std::vector<uint8_t> Pixels;
  /// As EXIF numbers them: 1 is upright.
  int Orientation = 1;
};

/// What a value of 16 bits is divided by.
inline constexpr float DeepScale = 257;

struct Encoded {
  std::string_view Bytes;
  const std::string &Path;
  /// Whether the input has room for more than 8 bits.
  bool WantsDeep = false;

  const uint8_t *data() const {
    return reinterpret_cast<const uint8_t *>(std::to_address(Bytes.begin()));
  }
  /// Throws that it is no readable file of its \p Format.
  [[noreturn]] void fail(std::string_view Format, std::string_view Cause) const;
};

/// These give any number of channels, and leave the orientation to be applied.
/// Of several frames they give the first.
Picture decodeJpeg(const Encoded &File);
Picture decodePng(const Encoded &File);
Picture decodeWebp(const Encoded &File);
Picture decodeGif(const Encoded &File);
Picture decodeTiff(const Encoded &File);
/// BMP, PGM and PPM.
Picture decodeBitmap(const Encoded &File);

/// What a file's EXIF block says or, if it says nothing, its XMP packet.
int findOrientation(std::string_view Exif, std::string_view Xmp);

/// How many of a file's first bytes tell its format.
inline constexpr size_t PictureHeadBytes = 32;
/// Whether a file that starts so is a picture. Throws if it is one in a format
/// that cannot be read.
bool isPicture(std::string_view Start, const std::string &Path);

/// An upright picture with \p Channels, from a file of any format.
Picture decodePicture(const Encoded &File, int Channels);

/// A view of a picture that has been resized to just cover it.
struct Frame {
  int64_t Height;
  int64_t Width;
  /// From the centre. What lies beyond the picture is zero.
  int64_t Down = 0;
  int64_t Right = 0;
  bool Mirrored = false;
  /// Whether the picture takes the view's shape instead of keeping its own.
  bool Stretched = false;
};

/// The pixels in \p View, resized bilinearly with antialiasing.
Picture resample(const Picture &From, const Frame &View);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_IMAGES_PICTURE_H
