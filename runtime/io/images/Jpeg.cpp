#include "runtime/io/formats/Limits.h"
#include "runtime/io/images/Picture.h"
#include "runtime/support/Error.h"

#include <array>
#include <cstdio>

#include <jpeglib.h>
// Needs the above.
#include <jerror.h>

namespace ingot::runtime {
namespace {

/// Its callbacks throw through libjpeg, which is written to be jumped out of.
struct Decoder : jpeg_decompress_struct {
  explicit Decoder(const std::string &Path);
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;
  ~Decoder() { jpeg_destroy_decompress(this); }

  const std::string &Path;
  jpeg_error_mgr Errors{};
  jpeg_progress_mgr Progress{};
};

} // namespace

static Decoder &decoderOf(j_common_ptr Common) {
  return *static_cast<Decoder *>(reinterpret_cast<j_decompress_ptr>(Common));
}

[[noreturn]] static void fail(j_common_ptr Common) {
  std::array<char, JMSG_LENGTH_MAX> Message{};
  Common->err->format_message(Common, Message.data());
  throw Error("'{}' is {} ({}); replace it", decoderOf(Common).Path,
              Common->err->msg_code == JWRN_JPEG_EOF ? "truncated"
                                                     : "not a readable JPEG",
              Message.data());
}

/// After most warnings libjpeg goes on with pixels that it makes up.
static void heed(j_common_ptr Common, int Level) {
  int Code = Common->err->msg_code;
  if (Level < 0 && Code != JWRN_EXTRANEOUS_DATA && Code != JWRN_JFIF_MAJOR &&
      Code != JWRN_NOT_SEQUENTIAL && Code != JWRN_ADOBE_XFORM)
    fail(Common);
}

static void countScans(j_common_ptr Common) {
  if (decoderOf(Common).input_scan_number > limits::JpegScans)
    throw Error("'{}' has more than {} scans, which is the limit; save it anew",
                decoderOf(Common).Path, limits::JpegScans);
}

Decoder::Decoder(const std::string &Path)
    : jpeg_decompress_struct(), Path(Path) {
  err = jpeg_std_error(&Errors);
  Errors.error_exit = fail;
  Errors.emit_message = heed;
  jpeg_create_decompress(this);
  Progress.progress_monitor = countScans;
  progress = &Progress;
}

static std::string_view findMarker(const Decoder &Jpeg,
                                   std::string_view Label) {
  for (jpeg_saved_marker_ptr Next = Jpeg.marker_list; Next; Next = Next->next)
    if (std::string_view Content(reinterpret_cast<char *>(Next->data),
                                 Next->data_length);
        Content.starts_with(Label))
      return Content;
  return "";
}

Picture decodeJpeg(const Encoded &File) {
  const std::string &Path = File.Path;
  Decoder Jpeg(Path);
  jpeg_mem_src(&Jpeg, File.data(), File.Bytes.size());
  jpeg_save_markers(&Jpeg, JPEG_APP0 + 1, UINT16_MAX);
  jpeg_read_header(&Jpeg, TRUE);
  bool IsInk = Jpeg.out_color_space == JCS_CMYK;
  bool IsGrey = Jpeg.out_color_space == JCS_GRAYSCALE;
  if (!IsInk && !IsGrey)
    Jpeg.out_color_space = JCS_RGB;
  Picture Result(Jpeg.image_height, Jpeg.image_width, IsGrey ? 1 : 3, Path);
  Result.Orientation = findOrientation(
      findMarker(Jpeg, "Exif"), findMarker(Jpeg, "http://ns.adobe.com/xap/"));

  jpeg_start_decompress(&Jpeg);
  std::vector<uint8_t> Inks(IsInk ? Result.Width * 4 : 0);
  for (int64_t Y = 0; Y < Result.Height; ++Y) {
    uint8_t *Row = IsInk ? Inks.data() : Result.row(Y);
    jpeg_read_scanlines(&Jpeg, &Row, 1);
    // Writers follow Photoshop, in which 255 is no ink.
    for (int64_t X = 0; IsInk && X < Result.Width; ++X)
      for (int Channel = 0; Channel < 3; ++Channel)
        Result.row(Y)[X * 3 + Channel] =
            (Inks[X * 4 + Channel] * Inks[X * 4 + 3] + 127) / 255;
  }
  return Result;
}

} // namespace ingot::runtime
