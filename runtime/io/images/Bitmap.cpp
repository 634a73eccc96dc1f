#include "runtime/io/images/Picture.h"
#include "runtime/support/Error.h"

#include <stb/stb_image.h>

#include <algorithm>
#include <memory>

namespace ingot::runtime {

namespace {

/// The library takes what lies past the end for zeros, so this notes when it is
/// asked for that.
struct Supply {
  std::string_view Rest;
  bool RanOut = false;
};

} // namespace

static constexpr stbi_io_callbacks Calls = {
    [](void *Self, char *To, int Size) {
      auto &Own = *static_cast<Supply *>(Self);
      size_t Got = Own.Rest.copy(To, Size);
      Own.Rest.remove_prefix(Got);
      Own.RanOut |= Got == 0;
      return static_cast<int>(Got);
    },
    [](void *Self, int Size) {
      std::string_view &Rest = static_cast<Supply *>(Self)->Rest;
      Rest.remove_prefix(std::min<size_t>(Size, Rest.size()));
    },
    [](void *Self) { return int{static_cast<Supply *>(Self)->Rest.empty()}; }};

/// The library does not scale by the largest value, which ends the header.
static void checkFullRange(const Encoded &File, size_t PixelBytes) {
  if (PixelBytes >= File.Bytes.size())
    throw Error("'{}' is truncated; replace it", File.Path);
  if (!File.Bytes.substr(0, File.Bytes.size() - PixelBytes - 1)
           .ends_with("255"))
    File.fail("PGM or PPM", "it is truncated, or its largest value is not 255");
}

Picture decodeBitmap(const Encoded &File) {
  bool IsBmp = File.Bytes.starts_with('B');
  const char *Format = IsBmp ? "BMP" : "PGM or PPM";
  int Width = 0;
  int Height = 0;
  int Channels = 0;
  Supply From = {File.Bytes};
  if (stbi_info_from_callbacks(&Calls, &From, &Width, &Height, &Channels) == 0)
    File.fail(Format, "it is damaged, or compressed by run lengths");
  // The rows of a BMP may run from the top.
  Picture Result(std::abs(int64_t{Height}), Width, Channels, File.Path);
  size_t Size = Result.Height * Result.Width * Result.Channels;
  if (!IsBmp)
    checkFullRange(File, Size);
  From = {File.Bytes};
  std::unique_ptr<uint8_t, void (*)(void *)> Pixels(
      stbi_load_from_callbacks(&Calls, &From, &Width, &Height, &Channels,
                               Result.Channels),
      stbi_image_free);
  if (From.RanOut)
    throw Error("'{}' is truncated; replace it", File.Path);
  if (!Pixels || Width != Result.Width || Height != Result.Height)
    File.fail(Format, "it is damaged");
  std::copy_n(Pixels.get(), Size, Result.row(0));
  return Result;
}

} // namespace ingot::runtime
