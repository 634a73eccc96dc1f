#include "runtime/io/store/Resource.h"

#include "runtime/io/store/Cache.h"
#include "runtime/io/store/Local.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <unistd.h>

namespace ingot::runtime {
namespace {

/// An object that could not be told from its next version, and so is held.
class Snapshot final : public Origin {
public:
  Snapshot(std::string Identity, SharedBytes Content)
      : Identity(std::move(Identity)), Content(std::move(Content)) {}

  std::string identity() const override { return Identity; }
  std::string readHead(const Object &, size_t Bytes) const override {
    return std::string(asText(Content.Bytes.first(Bytes)));
  }
  SharedBytes pin(const Object &) const override { return Content; }

private:
  std::string Identity;
  SharedBytes Content;
};

/// Where a response's body lies in its object.
struct Extent {
  std::optional<uint64_t> Begin;
  std::optional<uint64_t> Total;
};

} // namespace

static constexpr long PartialContent = 206;
static constexpr long RangeNotSatisfiable = 416;

std::string strongTag(std::string_view Tag) {
  std::string Bare(Tag.starts_with("W/") ? "" : Tag);
  std::erase(Bare, '"');
  return Bare;
}

static Extent extentOf(const HttpResponse &Response) {
  if (Response.Status != PartialContent)
    return {0, parseNumber<uint64_t>(Response.header("content-length"))};
  // "bytes 0-99/1234".
  std::string Range = Response.header("content-range");
  size_t First = Range.find(' ') + 1;
  return {parseNumber<uint64_t>(Range.substr(First, Range.find('-') - First)),
          parseNumber<uint64_t>(Range.substr(Range.find('/') + 1))};
}

static std::string versionOf(const HttpResponse &Response) {
  if (std::string Tag = strongTag(Response.header("etag")); !Tag.empty())
    return Tag;
  // Within the second of the last change, another could follow unseen.
  std::string Now = Response.header("date");
  std::string Changed = Response.header("last-modified");
  return Now.empty() || Now == Changed ? "" : Changed;
}

static void append(File &Out, std::string_view Piece) {
  Out.write(std::as_bytes(std::span(Piece)));
}

Object Resource::describe(const std::shared_ptr<const Resource> &Source,
                          const std::string &Name) {
  // Not HEAD, which a signed URL does not allow and whose refusals say nothing.
  HttpResponse Probe;
  withRetries([&] {
    Probe = Source->get("0-0", [](const HttpResponse &Response, auto) {
      return Response.Status == PartialContent;
    });
  });
  if (!Probe.succeeded() && Probe.Status != RangeNotSatisfiable)
    Source->refuse(Probe);
  std::string Version = versionOf(Probe);
  if (std::optional<uint64_t> Size = extentOf(Probe).Total;
      Probe.succeeded() && Size && !Version.empty())
    return {Name, *Size, Version, Source, Probe.Status == PartialContent};

  SharedBytes Content = Cache().scratch([&](File &Out, uint64_t) {
    withRetries([&] {
      Out.truncate(0);
      ::lseek(Out.descriptor(), 0, SEEK_SET);
      HttpResponse Whole =
          Source->get("", [&](const HttpResponse &, std::string_view Piece) {
            append(Out, Piece);
            return true;
          });
      if (!Whole.succeeded())
        Source->refuse(Whole);
    });
  });
  return {Name, Content.Bytes.size(), fmt::format("{:x}", hashOf(Content)),
          std::make_shared<Snapshot>(Source->identity(), Content)};
}

/// Returns where the body starts, once it is known to be of the right version.
static uint64_t checkedStart(const Object &Self, const HttpResponse &Response,
                             uint64_t Asked) {
  Extent Part = extentOf(Response);
  if (Part.Total.value_or(Self.Size) != Self.Size ||
      (Self.Version != strongTag(Response.header("etag")) &&
       Self.Version != Response.header("last-modified")))
    failChanged(Self);
  if (!Part.Begin || *Part.Begin > Asked)
    throw Error("cannot read '{}': the server sends another part than the one "
                "asked for",
                Self.Name);
  return *Part.Begin;
}

void Resource::fetch(
    const Object &Self, uint64_t Begin, uint64_t End,
    const std::function<void(std::string_view)> &Receive) const {
  auto Attempt = [&] {
    std::optional<uint64_t> At;
    auto Sink = [&](const HttpResponse &Response, std::string_view Piece) {
      if (!At)
        At = checkedStart(Self, Response, Begin);
      // A server may ignore the range, and send everything.
      uint64_t Skipped =
          std::min<uint64_t>(Begin - std::min(Begin, *At), Piece.size());
      std::string_view Fresh = Piece.substr(Skipped, End - Begin);
      Receive(Fresh);
      Begin += Fresh.size();
      *At += Piece.size();
      return *At <= End;
    };
    if (Begin == End)
      return;
    HttpResponse Response = get(fmt::format("{}-{}", Begin, End - 1), Sink);
    if (Response.Status == RangeNotSatisfiable)
      failChanged(Self);
    if (!Response.succeeded())
      refuse(Response);
    if (Begin < End) {
      checkedStart(Self, Response, Begin);
      throw PassingError("cannot read '{}': it ends after {} of {} bytes",
                         Self.Name, Begin, End);
    }
  };
  withRetries(Attempt, &Begin);
}

std::string Resource::readHead(const Object &Self, size_t Bytes) const {
  if (std::optional<SharedBytes> Held = Cache().find(cacheKey(Self), Self.Size))
    return std::string(asText(Held->Bytes.first(Bytes)));
  std::string Head;
  fetch(Self, 0, Bytes, [&](std::string_view Piece) { Head += Piece; });
  return Head;
}

SharedBytes Resource::pin(const Object &Self) const {
  Range Part = Self.Part.value_or(Range{0, Self.Size});
  return Cache().obtain(cacheKey(Self), Part.size(),
                        [&](File &Out, uint64_t Held) {
                          fetch(Self, Part.First + Held, Part.End,
                                [&](auto Piece) { append(Out, Piece); });
                        });
}

} // namespace ingot::runtime
