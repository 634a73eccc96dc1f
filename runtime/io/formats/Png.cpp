#include "runtime/io/formats/Picture.h"
#include "runtime/support/Error.h"

#include <png.h>

#include <algorithm>

namespace ingot::runtime {
namespace {

/// Its callbacks throw through libpng, which is written to be jumped out of.
struct Decoder {
  Decoder(std::span<const std::byte> Bytes, const std::string &Path)
      : Rest(Bytes), Path(Path) {}
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;
  ~Decoder() { png_destroy_read_struct(&Png, &Info, nullptr); }

  std::span<const std::byte> Rest;
  const std::string &Path;
  png_structp Png = nullptr;
  png_infop Info = nullptr;
};

} // namespace

[[noreturn]] static void fail(png_structp Png, const char *Message) {
  throw Error("'{}' is not a readable PNG ({}); replace it",
              static_cast<Decoder *>(png_get_error_ptr(Png))->Path, Message);
}

static void supply(png_structp Png, png_bytep To, size_t Size) {
  auto &File = *static_cast<Decoder *>(png_get_io_ptr(Png));
  if (Size > File.Rest.size())
    throw Error("'{}' is truncated; replace it", File.Path);
  std::ranges::copy(File.Rest.first(Size), reinterpret_cast<std::byte *>(To));
  File.Rest = File.Rest.subspan(Size);
}

Picture decodePng(std::span<const std::byte> Bytes, const std::string &Path) {
  Decoder File(Bytes, Path);
  png_structp Png = File.Png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, &File, fail, [](png_structp, const char *) {});
  png_infop Info = File.Info = png_create_info_struct(Png);
  if (!Info)
    throw std::bad_alloc();
  png_set_read_fn(Png, &File, supply);
  // Text and colour profiles are not used, and can unpack to any size.
  png_set_keep_unknown_chunks(Png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(Png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                              reinterpret_cast<png_const_bytep>("eXIf"), 1);
  png_read_info(Png, Info);

  png_set_expand(Png);
  png_set_scale_16(Png);
  if ((png_get_color_type(Png, Info) & PNG_COLOR_MASK_ALPHA) != 0 ||
      png_get_valid(Png, Info, PNG_INFO_tRNS) != 0)
    png_set_gray_to_rgb(Png);
  int Passes = png_set_interlace_handling(Png);
  png_read_update_info(Png, Info);
  Picture Result(png_get_image_height(Png, Info),
                 png_get_image_width(Png, Info), png_get_channels(Png, Info),
                 Path);
  for (int Pass = 0; Pass < Passes; ++Pass)
    for (int64_t Y = 0; Y < Result.Height; ++Y)
      png_read_row(Png, Result.row(Y), nullptr);
  png_read_end(Png, Info);

  png_uint_32 Size = 0;
  if (png_bytep Exif = nullptr; png_get_eXIf_1(Png, Info, &Size, &Exif) != 0)
    Result.Orientation = readOrientation({Exif, Size});
  return Result;
}

} // namespace ingot::runtime
