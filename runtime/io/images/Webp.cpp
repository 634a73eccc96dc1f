#include "runtime/io/images/Picture.h"

#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>

namespace ingot::runtime {

static std::string_view findChunk(WebPDemuxer *Chunks, const char *Name) {
  WebPChunkIterator Found{};
  WebPDemuxGetChunk(Chunks, Name, 1, &Found);
  WebPDemuxReleaseChunkIterator(&Found);
  return {reinterpret_cast<const char *>(Found.chunk.bytes), Found.chunk.size};
}

static bool decodeFirstFrame(const WebPData &Data, Picture &Into) {
  std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder *)> Frames(
      WebPAnimDecoderNew(&Data, nullptr), WebPAnimDecoderDelete);
  uint8_t *Canvas = nullptr;
  int Time = 0;
  if (!Frames || WebPAnimDecoderGetNext(Frames.get(), &Canvas, &Time) == 0)
    return false;
  std::copy_n(Canvas, Into.Height * Into.Width * Into.Channels, Into.row(0));
  return true;
}

Picture decodeWebp(const Encoded &File) {
  WebPData Data = {File.data(), File.Bytes.size()};
  WebPBitstreamFeatures Facts{};
  std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer *)> Chunks(WebPDemux(&Data),
                                                               WebPDemuxDelete);
  if (!Chunks ||
      WebPGetFeatures(Data.bytes, Data.size, &Facts) != VP8_STATUS_OK)
    File.fail("WebP", "it is truncated or damaged");
  bool HasAlpha = Facts.has_alpha != 0 || Facts.has_animation != 0;
  Picture Result(Facts.height, Facts.width, HasAlpha ? 4 : 3, File.Path);
  auto *DecodeStill = HasAlpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (Facts.has_animation != 0
          ? !decodeFirstFrame(Data, Result)
          : !DecodeStill(Data.bytes, Data.size, Result.row(0),
                         Result.Pixels.size(), Facts.width * Result.Channels))
    File.fail("WebP", "its pixels are damaged");
  Result.Orientation = findOrientation(findChunk(Chunks.get(), "EXIF"),
                                       findChunk(Chunks.get(), "XMP "));
  return Result;
}

} // namespace ingot::runtime
