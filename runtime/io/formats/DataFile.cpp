#include "runtime/io/formats/DataFile.h"

#include "runtime/abi/Credentials.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <climits>

namespace fs = std::filesystem;

namespace ingot::runtime {

namespace {

class Inflater : public z_stream {
public:
  Inflater() : z_stream() {
    constexpr int GzipWindow = 16 + MAX_WBITS;
    if (inflateInit2(this, GzipWindow) != Z_OK)
      throw std::bad_alloc();
  }
  Inflater(const Inflater &) = delete;
  Inflater &operator=(const Inflater &) = delete;
  ~Inflater() { inflateEnd(this); }

  /// Consumes some of \p Packed and sets output(). Returns zlib's status.
  int step(std::string_view &Packed) {
    uInt Offered = std::min<size_t>(Packed.size(), UINT_MAX);
    next_in = reinterpret_cast<const Bytef *>(Packed.data());
    avail_in = Offered;
    next_out = reinterpret_cast<Bytef *>(Buffer.data());
    avail_out = Buffer.size();
    int Status = inflate(this, Z_NO_FLUSH);
    Packed.remove_prefix(Offered - avail_in);
    return Status;
  }

  std::string_view output() const {
    return {Buffer.data(), Buffer.size() - avail_out};
  }

private:
  std::string Buffer = std::string(1 << 16, '\0');
};

} // namespace

// The first two bytes alone are also a token id of GPT-2.
bool isGzip(std::string_view Start) {
  constexpr int ReservedFlags = 0xe0;
  return Start.starts_with("\x1f\x8b") &&
         (Start.size() < 3 || Start[2] == Z_DEFLATED) &&
         (Start.size() < 4 || (Start[3] & ReservedFlags) == 0);
}

void gunzip(const SharedBytes &Packed, const std::string &Path, Sink &To) {
  Inflater Stream;
  PageReleaser Pages(Packed);
  std::string_view Rest = asText(Packed.Bytes);
  for (;;) {
    int Status = Stream.step(Rest);
    To.add(Stream.output().data(), Stream.output().size());
    Pages.reach(Packed.Bytes.size() - Rest.size());
    if (Status == Z_STREAM_END) {
      // Zeros may pad the last member; anything else must be another member.
      if (Rest.find_first_not_of('\0') == std::string_view::npos)
        return;
      inflateReset(&Stream);
    } else if (Status == Z_BUF_ERROR) {
      throw Error("'{}' is truncated: its gzip stream ends early", Path);
    } else if (Status != Z_OK) {
      throw Error("'{}' is damaged: its gzip stream is invalid ({})", Path,
                  Stream.msg ? Stream.msg : zError(Status));
    }
  }
}

std::string gunzipHead(std::string_view Start) {
  Inflater Stream;
  Stream.step(Start);
  return std::string(Stream.output());
}

static void checkNotStandIn(const std::string &Path, std::string_view Text) {
  if (Text.starts_with(ByteOrderMark))
    Text.remove_prefix(ByteOrderMark.size());
  std::string Start = abi::lowered(Text.substr(0, 256));
  Start.erase(0, Start.find_first_not_of(" \t\r\n"));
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

DataFile checkDataFile(const std::string &Path, SharedBytes Content) {
  if (Content.Bytes.empty())
    throw Error("'{}' is empty", Path);
  checkNotStandIn(Path, asText(Content.Bytes));
  return {Path, std::move(Content)};
}

static DataFile unpack(const Object &Source,
                       const std::function<SharedBytes()> &Packed) {
  return checkDataFile(Source.Name,
                       convertInCache(Source, "gzip 1", [&](Sink &To) {
                         gunzip(Packed(), Source.Name, To);
                       }));
}

DataFile openPackedFile(const Object &Source) {
  return unpack(Source, [&] { return pin(Source); });
}

DataFile openDataFile(const Object &Source) {
  SharedBytes Content = pin(Source);
  if (isGzip(asText(Content.Bytes)))
    return unpack(Source, [&] { return Content; });
  return checkDataFile(Source.Name, std::move(Content));
}

DataFile openDataFile(const std::string &Path) {
  std::vector<Object> Found = findObjects(Path);
  if (Found.size() > 1)
    throw Error("'{}' and {} more match, but only one file can be read here",
                Found.front().Name, Found.size() - 1);
  return openDataFile(Found.front());
}

} // namespace ingot::runtime
