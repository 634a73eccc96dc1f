#include "runtime/data/DataFile.h"

#include "runtime/support/DataType.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <climits>

namespace fs = std::filesystem;

namespace ingot::runtime {

static bool isGzip(std::span<const std::byte> Bytes) {
  return asText(Bytes).starts_with("\x1f\x8b");
}

/// The size in the trailer: only a guess, since it covers the last member
/// alone, and is noise in a truncated file.
static size_t guessUnpackedSize(std::span<const std::byte> Packed) {
  if (Packed.size() < sizeof(uint32_t))
    return 0;
  return std::min<size_t>(
      loadUnaligned<uint32_t>(Packed.last(sizeof(uint32_t)).data()),
      Packed.size() * 8);
}

static SharedBytes gunzip(std::span<const std::byte> Packed,
                          const std::string &Path) {
  constexpr int GzipWindow = 16 + MAX_WBITS;
  z_stream Stream{};
  if (inflateInit2(&Stream, GzipWindow) != Z_OK)
    throw std::bad_alloc();
  std::unique_ptr<z_stream, int (*)(z_stream *)> End(&Stream, inflateEnd);

  std::vector<std::byte> Out(guessUnpackedSize(Packed) + 1);
  size_t Size = 0;
  for (;;) {
    if (Size == Out.size())
      Out.resize(2 * Size);
    uInt Offered = std::min<size_t>(Packed.size(), UINT_MAX);
    uInt Room = std::min<size_t>(Out.size() - Size, UINT_MAX);
    Stream.next_in = reinterpret_cast<const Bytef *>(Packed.data());
    Stream.avail_in = Offered;
    Stream.next_out = reinterpret_cast<Bytef *>(&Out[Size]);
    Stream.avail_out = Room;
    int Status = inflate(&Stream, Z_NO_FLUSH);
    Packed = Packed.subspan(Offered - Stream.avail_in);
    Size += Room - Stream.avail_out;
    if (Status == Z_STREAM_END) {
      // Zeros may pad the last member; anything else must be another member.
      if (asText(Packed).find_first_not_of('\0') == std::string_view::npos)
        break;
      inflateReset(&Stream);
    } else if (Status == Z_BUF_ERROR) {
      throw Error("'{}' is truncated: its gzip stream ends early", Path);
    } else if (Status != Z_OK) {
      throw Error("'{}' is damaged: its gzip stream is invalid ({})", Path,
                  Stream.msg ? Stream.msg : zError(Status));
    }
  }
  Out.resize(Size);
  return SharedBytes::adopt(std::move(Out));
}

static void checkExists(const std::string &Path,
                        std::span<const std::string> OptionNames) {
  std::error_code Failure;
  if (fs::exists(Path, Failure) || Failure)
    return;
  if (Path.find("://") != std::string::npos)
    throw Error("'{}' is a URL, which readers do not support yet; download the "
                "file and give its path",
                Path);
  if (Path.find_first_of("*?[") != std::string::npos)
    throw Error("'{}' is a glob, which readers do not support yet; name one "
                "file",
                Path);
  std::string Hint;
  for (const std::string &Name : OptionNames)
    Hint += fmt::format("{} --set {}=...",
                        Hint.empty() ? "; say where it is with" : " or", Name);
  throw Error("data file '{}' does not exist{}", Path, Hint);
}

static void checkNotStandIn(const std::string &Path, std::string_view Text) {
  if (Text.starts_with(ByteOrderMark))
    Text.remove_prefix(ByteOrderMark.size());
  std::string Start(Text.substr(0, 256));
  Start.erase(0, Start.find_first_not_of(" \t\r\n"));
  for (char &Letter : Start)
    Letter = static_cast<char>(std::tolower(static_cast<uint8_t>(Letter)));

  bool Html = Start.starts_with("<!doctype html") || Start.starts_with("<html");
  bool MeantAsHtml =
      fs::path(Path).filename().string().find(".htm") != std::string::npos;
  if (Html && !MeantAsHtml)
    throw Error("'{}' is an HTML page, probably the error page of a failed "
                "download; fetch the file again",
                Path);
  if (Start.starts_with("version https://git-lfs."))
    throw Error("'{}' is a Git LFS pointer; fetch the data with `git lfs pull`",
                Path);
}

DataFile openDataFile(const std::string &Path,
                      std::span<const std::string> OptionNames) {
  checkExists(Path, OptionNames);
  SharedBytes Content = readFile(Path);
  if (isGzip(Content.Bytes))
    Content = gunzip(Content.Bytes, Path);
  if (Content.Bytes.empty())
    throw Error("'{}' is empty", Path);
  checkNotStandIn(Path, asText(Content.Bytes));
  return {Path, std::move(Content)};
}

} // namespace ingot::runtime
