#include "runtime/io/images/Picture.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <png.h>

#include <algorithm>

namespace ingot::runtime {
namespace {

/// Its callbacks throw through libpng, which is written to be jumped out of.
struct Decoder {
  explicit Decoder(const Encoded &File) : Rest(File.Bytes), File(File) {}
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;
  ~Decoder() { png_destroy_read_struct(&Png, &Info, nullptr); }

  std::string_view Rest;
  const Encoded &File;
  png_structp Png = nullptr;
  png_infop Info = nullptr;
};

} // namespace

[[noreturn]] static void fail(png_structp Png, const char *Message) {
  static_cast<Decoder *>(png_get_error_ptr(Png))->File.fail("PNG", Message);
}

static void supply(png_structp Png, png_bytep To, size_t Size) {
  auto &Own = *static_cast<Decoder *>(png_get_io_ptr(Png));
  if (Size > Own.Rest.size())
    throw Error("'{}' is truncated; replace it", Own.File.Path);
  Own.Rest.remove_prefix(Own.Rest.copy(reinterpret_cast<char *>(To), Size));
}

/// ImageMagick writes an empty line, a name, a length, and then lines of hex.
static std::string readProfile(std::string_view Text) {
  std::vector<std::string_view> Lines = split(Text, '\n');
  std::string Bytes;
  for (size_t Line = 3; Line < Lines.size(); ++Line)
    for (size_t At = 0; At < Lines[Line].size(); At += 2)
      Bytes += static_cast<char>(
          parseNumber<uint8_t>(Lines[Line].substr(At, 2), 16).value_or(0));
  return Bytes;
}

static int readOrientation(png_structp Png, png_infop Info) {
  std::string Exif;
  std::string_view Xmp;
  png_textp Texts = nullptr;
  size_t Count = png_get_text(Png, Info, &Texts, nullptr);
  for (const png_text &Next : std::span(Texts, Count))
    if (std::string_view Key = Next.key; Key == "XML:com.adobe.xmp")
      Xmp = Next.text;
    else if (Key == "Raw profile type exif")
      Exif = readProfile(Next.text);
  png_uint_32 Size = 0;
  if (png_bytep Chunk = nullptr; png_get_eXIf_1(Png, Info, &Size, &Chunk) != 0)
    Exif.assign(Chunk, Chunk + Size);
  return findOrientation(Exif, Xmp);
}

Picture decodePng(const Encoded &File) {
  constexpr int MostTexts = 32;
  Decoder Own(File);
  png_structp Png = Own.Png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, &Own, fail, [](png_structp, const char *) {});
  png_infop Info = Own.Info = png_create_info_struct(Png);
  if (!Info)
    throw std::bad_alloc();
  png_set_read_fn(Png, &Own, supply);
  // Each chunk has its own checksum.
  png_set_option(Png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
  // Only the chunks that may hold an orientation are unpacked.
  png_set_keep_unknown_chunks(Png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(
      Png, PNG_HANDLE_CHUNK_AS_DEFAULT,
      reinterpret_cast<png_const_bytep>("eXIf\0iTXt\0tEXt\0zTXt"), 4);
  png_set_chunk_cache_max(Png, MostTexts);
  png_read_info(Png, Info);

  png_set_expand(Png);
  // Pillow keeps 16 bits of grey, and the high byte of all else.
  bool IsDeep =
      png_get_bit_depth(Png, Info) == 16 &&
      (File.WantsDeep || png_get_color_type(Png, Info) == PNG_COLOR_TYPE_GRAY);
  if (!IsDeep)
    png_set_strip_16(Png);
  if ((png_get_color_type(Png, Info) & PNG_COLOR_MASK_ALPHA) != 0 ||
      png_get_valid(Png, Info, PNG_INFO_tRNS) != 0)
    png_set_gray_to_rgb(Png);
  int Passes = png_set_interlace_handling(Png);
  png_read_update_info(Png, Info);
  Picture Result(png_get_image_height(Png, Info),
                 png_get_image_width(Png, Info), png_get_channels(Png, Info),
                 File.Path, IsDeep);
  auto RowAt = [&](int64_t Y) {
    return IsDeep ? reinterpret_cast<uint8_t *>(Result.row<float>(Y))
                  : Result.row(Y);
  };
  for (int Pass = 0; Pass < Passes; ++Pass)
    for (int64_t Y = 0; Y < Result.Height; ++Y)
      png_read_row(Png, RowAt(Y), nullptr);
  // Each row is widened in place, and so from its end.
  for (int64_t Y = 0; IsDeep && Y < Result.Height; ++Y)
    for (int64_t X = Result.Width * Result.Channels; X-- > 0;)
      Result.row<float>(Y)[X] =
          static_cast<float>(png_get_uint_16(RowAt(Y) + 2 * X)) / DeepScale;
  png_read_end(Png, Info);
  Result.Orientation = readOrientation(Png, Info);
  return Result;
}

} // namespace ingot::runtime
