#include "runtime/io/images/Picture.h"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <memory>

namespace ingot::runtime {

static int supply(GifFileType *Gif, GifByteType *To, int Size) {
  auto &Rest = *static_cast<std::string_view *>(Gif->UserData);
  size_t Got = Rest.copy(reinterpret_cast<char *>(To), Size);
  Rest.remove_prefix(Got);
  return static_cast<int>(Got);
}

static void require(bool Holds, int Code, const Encoded &File) {
  if (const char *Cause = GifErrorString(Code); !Holds)
    File.fail("GIF", Cause ? Cause : "it has no frame");
}

/// Reads up to the first frame's pixels, and gives its transparent colour.
static int findFirstFrame(GifFileType *Gif, const Encoded &File) {
  auto Check = [&](int Outcome) {
    require(Outcome == GIF_OK, Gif->Error, File);
  };
  GraphicsControlBlock Control{};
  Control.TransparentColor = NO_TRANSPARENT_COLOR;
  for (GifRecordType Record{};;) {
    Check(DGifGetRecordType(Gif, &Record));
    if (Record == IMAGE_DESC_RECORD_TYPE)
      break;
    require(Record == EXTENSION_RECORD_TYPE, 0, File);
    int Code = 0;
    GifByteType *Block = nullptr;
    Check(DGifGetExtension(Gif, &Code, &Block));
    if (Block && Code == GRAPHICS_EXT_FUNC_CODE)
      DGifExtensionToGCB(Block[0], Block + 1, &Control);
    while (Block)
      Check(DGifGetExtensionNext(Gif, &Block));
  }
  Check(DGifGetImageDesc(Gif));
  return Control.TransparentColor;
}

Picture decodeGif(const Encoded &File) {
  std::string_view Rest = File.Bytes;
  int Code = 0;
  auto Close = [](GifFileType *Open) { DGifCloseFile(Open, nullptr); };
  std::unique_ptr<GifFileType, decltype(Close)> Gif(
      DGifOpen(&Rest, supply, &Code));
  require(Gif != nullptr, Code, File);
  int Clear = findFirstFrame(Gif.get(), File);
  const GifImageDesc &First = Gif->Image;
  const ColorMapObject *Map = First.ColorMap ? First.ColorMap : Gif->SColorMap;
  Picture Result(std::max(Gif->SHeight, First.Top + First.Height),
                 std::max(Gif->SWidth, First.Left + First.Width),
                 Clear < 0 ? 3 : 4, File.Path);
  auto Paint = [&](int64_t Y, int64_t X, int Index) {
    auto Grey = static_cast<uint8_t>(Map ? 0 : Index);
    GifColorType Own = Map && Index < Map->ColorCount
                           ? Map->Colors[Index]
                           : GifColorType{Grey, Grey, Grey};
    std::array<uint8_t, 4> Pixel = {
        Own.Red, Own.Green, Own.Blue,
        static_cast<uint8_t>(Index == Clear ? 0 : 255)};
    std::copy_n(Pixel.begin(), Result.Channels,
                Result.row(Y) + X * Result.Channels);
  };
  if (First.Height != Result.Height || First.Width != Result.Width)
    for (int64_t Y = 0; Y < Result.Height; ++Y)
      for (int64_t X = 0; X < Result.Width; ++X)
        Paint(Y, X, std::max(Clear, 0));

  // Each pass has a first row and a step.
  using Passes = std::vector<std::pair<int, int>>;
  std::vector<GifPixelType> Line(First.Width);
  for (auto [Start, Step] : First.Interlace
                                ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}}
                                : Passes{{0, 1}})
    for (int Y = Start; Y < First.Height && !Line.empty(); Y += Step) {
      int Outcome = DGifGetLine(Gif.get(), Line.data(), First.Width);
      require(Outcome == GIF_OK, Gif->Error, File);
      for (int X = 0; X < First.Width; ++X)
        Paint(First.Top + Y, First.Left + X, Line[X]);
    }
  return Result;
}

} // namespace ingot::runtime
