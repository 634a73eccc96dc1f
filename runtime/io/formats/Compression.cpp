#include "runtime/io/formats/Compression.h"

#include "runtime/io/formats/Limits.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <climits>

namespace ingot::runtime {

namespace {

/// One stream, in the hands of its library.
class Codec {
public:
  enum class Status : uint8_t { More, End, Invalid };

  Codec() = default;
  Codec(const Codec &) = delete;
  Codec &operator=(const Codec &) = delete;
  virtual ~Codec() = default;

  /// Consumes the start of \p Packed, and fills the start of \p Room.
  virtual Status step(std::string_view &Packed, std::span<char> &Room) = 0;

protected:
  /// For the three libraries whose streams have these four fields.
  template <typename Stream>
  static auto advance(Stream &Own, std::string_view &Packed,
                      std::span<char> &Room, auto Call) {
    size_t Offered = std::min<size_t>(Packed.size(), UINT_MAX);
    Own.next_in = reinterpret_cast<decltype(Own.next_in)>(
        const_cast<char *>(std::to_address(Packed.begin())));
    Own.avail_in = Offered;
    Own.next_out = reinterpret_cast<decltype(Own.next_out)>(Room.data());
    Own.avail_out = Room.size();
    auto Code = Call();
    Packed.remove_prefix(Offered - Own.avail_in);
    Room = Room.last(Own.avail_out);
    return Code;
  }

  static Status statusOf(bool Ended, bool IsSound) {
    if (Ended)
      return Status::End;
    return IsSound ? Status::More : Status::Invalid;
  }

  static void require(bool Started) {
    if (!Started)
      throw std::bad_alloc();
  }
};

class Gzip final : public Codec {
public:
  Gzip() { require(inflateInit2(&Own, 16 + MAX_WBITS) == Z_OK); }
  ~Gzip() override { inflateEnd(&Own); }

  Status step(std::string_view &Packed, std::span<char> &Room) override {
    int Code =
        advance(Own, Packed, Room, [&] { return inflate(&Own, Z_NO_FLUSH); });
    return statusOf(Code == Z_STREAM_END, Code == Z_OK || Code == Z_BUF_ERROR);
  }

private:
  z_stream Own{};
};

class Bzip2 final : public Codec {
public:
  Bzip2() { require(BZ2_bzDecompressInit(&Own, 0, 0) == BZ_OK); }
  ~Bzip2() override { BZ2_bzDecompressEnd(&Own); }

  Status step(std::string_view &Packed, std::span<char> &Room) override {
    int Code =
        advance(Own, Packed, Room, [&] { return BZ2_bzDecompress(&Own); });
    return statusOf(Code == BZ_STREAM_END, Code == BZ_OK);
  }

private:
  bz_stream Own{};
};

class Xz final : public Codec {
public:
  Xz() { require(lzma_stream_decoder(&Own, MostMemory, 0) == LZMA_OK); }
  ~Xz() override { lzma_end(&Own); }

  Status step(std::string_view &Packed, std::span<char> &Room) override {
    lzma_ret Code =
        advance(Own, Packed, Room, [&] { return lzma_code(&Own, LZMA_RUN); });
    return statusOf(Code == LZMA_STREAM_END,
                    Code == LZMA_OK || Code == LZMA_BUF_ERROR);
  }

private:
  static constexpr uint64_t MostMemory = 1 << 30;

  lzma_stream Own{};
};

class Zstd final : public Codec {
public:
  Zstd() { require(Own != nullptr); }
  ~Zstd() override { ZSTD_freeDStream(Own); }

  Status step(std::string_view &Packed, std::span<char> &Room) override {
    ZSTD_inBuffer In = {Packed.data(), Packed.size(), 0};
    ZSTD_outBuffer Out = {Room.data(), Room.size(), 0};
    size_t Code = ZSTD_decompressStream(Own, &Out, &In);
    Packed.remove_prefix(In.pos);
    Room = Room.subspan(Out.pos);
    return statusOf(Code == 0, ZSTD_isError(Code) == 0);
  }

private:
  ZSTD_DStream *Own = ZSTD_createDStream();
};

struct Scheme {
  const char *Name;
  std::unique_ptr<Codec> (*Start)();
};

} // namespace

template <typename Kind>
static std::unique_ptr<Codec> start() {
  return std::make_unique<Kind>();
}

// Raw token ids may start with any bytes, so each test takes all that is fixed.
static std::optional<Scheme> findScheme(std::string_view Start) {
  constexpr int ReservedFlags = 0xe0;
  if (Start.starts_with("\x1f\x8b") &&
      (Start.size() < 3 || Start[2] == Z_DEFLATED) &&
      (Start.size() < 4 || (Start[3] & ReservedFlags) == 0))
    return Scheme{"gzip", start<Gzip>};
  if (Start.starts_with("BZh") && Start.size() >= 10 &&
      Start.substr(4).starts_with("1AY&SY"))
    return Scheme{"bzip2", start<Bzip2>};
  if (Start.starts_with("\3757zXZ"))
    return Scheme{"xz", start<Xz>};
  // The second is the frame with which pzstd begins.
  if (Start.starts_with("\x28\xb5\x2f\xfd") || Start.starts_with("P*M\x18"))
    return Scheme{"zstd", start<Zstd>};
  return std::nullopt;
}

bool isCompressed(std::string_view Start) {
  return findScheme(Start).has_value();
}

void checkExpansion(const std::string &Path, uint64_t Packed,
                    uint64_t Unpacked) {
  if (Unpacked > limits::unpackedBytes(Packed))
    throw Error("'{}' expands to more than {} and {} times its size, which is "
                "the limit; if that is meant, store it without compression",
                Path, formatBytes(limits::FreeExpansionBytes),
                limits::Expansion);
}

void decompress(const SharedBytes &Packed, const std::string &Path, Sink &To) {
  std::string_view Rest = asText(Packed.Bytes);
  Scheme Kind = findScheme(Rest).value();
  std::unique_ptr<Codec> Stream = Kind.Start();
  PageReleaser Pages(Packed);
  std::vector<char> Buffer(1 << 18);
  for (uint64_t Written = 0;;) {
    std::span<char> Room = Buffer;
    size_t Before = Rest.size();
    Codec::Status Status = Stream->step(Rest, Room);
    size_t Made = Buffer.size() - Room.size();
    Written += Made;
    checkExpansion(Path, Packed.Bytes.size() - Rest.size(), Written);
    To.add(Buffer.data(), Made);
    Pages.reach(Packed.Bytes.size() - Rest.size());
    if (Status == Codec::Status::Invalid)
      throw Error("'{}' is damaged: its {} stream is invalid", Path, Kind.Name);
    if (Status == Codec::Status::End) {
      // Zeros may pad a stream; anything else must be another.
      Rest.remove_prefix(std::min(Rest.find_first_not_of('\0'), Rest.size()));
      if (Rest.empty())
        return;
      Stream = Kind.Start();
    } else if (Made == 0 && Rest.size() == Before) {
      throw Error("'{}' is truncated: its {} stream ends early", Path,
                  Kind.Name);
    }
  }
}

std::string decompressHead(std::string_view Start) {
  std::string Head(1 << 16, '\0');
  std::span<char> Room = Head;
  findScheme(Start).value().Start()->step(Start, Room);
  Head.resize(Head.size() - Room.size());
  return Head;
}

} // namespace ingot::runtime
