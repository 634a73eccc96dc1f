/// \file
/// Decoding JPEG and PNG, and fitting a picture to an input.

#ifndef INGOT_RUNTIME_IO_FORMATS_PICTURE_H
#define INGOT_RUNTIME_IO_FORMATS_PICTURE_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ingot::runtime {

/// Rows of pixels from the top, each of 1 (grey), 3 (RGB) or 4 (RGBA) bytes.
struct Picture {
  Picture() = default;
  /// Refuses a size beyond the limit.
  Picture(int64_t Height, int64_t Width, int Channels, const std::string &Path);

  uint8_t *row(int64_t Y) { return &Pixels[Y * Width * Channels]; }
  const uint8_t *row(int64_t Y) const { return &Pixels[Y * Width * Channels]; }

  int64_t Height = 0;
  int64_t Width = 0;
  int Channels = 0;
  std::vector<uint8_t> Pixels;
  /// As EXIF numbers them: 1 is upright.
  int Orientation = 1;
};

/// These give any number of channels, and leave the orientation to be applied.
Picture decodeJpeg(std::span<const std::byte> Bytes, const std::string &Path);
Picture decodePng(std::span<const std::byte> Bytes, const std::string &Path);
/// The orientation in the TIFF structure of an EXIF block, or 1.
int readOrientation(std::span<const uint8_t> Exif);

/// An upright picture with \p Channels, from a file of either format.
Picture decodePicture(std::span<const std::byte> Bytes, const std::string &Path,
                      int Channels);

/// A view of a picture that has been resized to just cover it.
struct Frame {
  int64_t Height;
  int64_t Width;
  /// From the centre. What lies beyond the picture is zero.
  int64_t Down = 0;
  int64_t Right = 0;
  bool Mirrored = false;
};

/// The pixels in \p View, resized bilinearly with antialiasing.
std::vector<uint8_t> resample(const Picture &From, const Frame &View);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_PICTURE_H
