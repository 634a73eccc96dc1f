#include "runtime/io/store/S3.h"

#include "runtime/io/store/Bucket.h"
#include "runtime/io/store/Local.h"
#include "runtime/io/store/Resource.h"
#include "runtime/io/store/Xml.h"
#include "runtime/support/Text.h"

#include <fnmatch.h>

#include <set>
#include <utility>

namespace ingot::runtime {
namespace {

class S3Resource final : public Resource {
public:
  S3Resource(std::shared_ptr<const Bucket> Home, std::string Key)
      : Home(std::move(Home)), Key(std::move(Key)) {}

  std::string identity() const override { return Home->identityOf(Key); }

private:
  HttpResponse get(const std::string &Range,
                   const BodySink &Sink) const override {
    return Home->get(Key, {}, Range, Home->nameOf(Key), Sink);
  }
  [[noreturn]] void refuse(const HttpResponse &Response) const override {
    Home->refuse(Response, Home->nameOf(Key));
  }

  std::shared_ptr<const Bucket> Home;
  std::string Key;
};

struct Listed {
  std::string Key;
  std::optional<uint64_t> Size;
  std::string Tag;
};

struct Page {
  std::vector<Listed> Entries;
  bool Truncated = false;
  std::string NextToken;
};

} // namespace

static std::optional<Page> parsePage(std::string_view Document) {
  constexpr std::string_view Root = "/ListBucketResult";
  Page Result;
  Listed Entry;
  bool IsListing = false, IsEncoded = false;
  auto Visit = [&](std::string_view Path, const std::string &Text) {
    IsListing = Path.starts_with(Root);
    Path.remove_prefix(IsListing ? Root.size() : 0);
    if (Path == "/Contents/Key")
      Entry.Key = Text;
    else if (Path == "/Contents/Size")
      Entry.Size = parseNumber<uint64_t>(Text);
    else if (Path == "/Contents/ETag")
      Entry.Tag = strongTag(Text);
    else if (Path == "/Contents")
      Result.Entries.push_back(std::exchange(Entry, {}));
    else if (Path == "/IsTruncated")
      Result.Truncated = Text == "true";
    else if (Path == "/NextContinuationToken")
      Result.NextToken = Text;
    else if (Path == "/EncodingType")
      IsEncoded = Text == "url";
  };
  if (!visitXml(Document, Visit) || !IsListing)
    return std::nullopt;
  // Some servers pass over the request for it.
  if (IsEncoded)
    for (Listed &Each : Result.Entries)
      Each.Key = decodeValue(Each.Key);
  return Result;
}

static Page readPage(const Bucket &Home, const Query &Parameters,
                     const std::string &Shown) {
  // A page has 1000 keys of at most 1 KiB.
  constexpr size_t LongestPage = size_t{64} << 20;
  std::string Document;
  withRetries([&] {
    Document.clear();
    HttpResponse Response =
        Home.get("", Parameters, "", Shown, appendTo(Document, LongestPage));
    if (!Response.succeeded())
      Home.refuse(Response, Shown);
  });
  if (std::optional<Page> Parsed = parsePage(Document))
    return std::move(*Parsed);
  throw Error("cannot list '{}': the answer is not an S3 listing; check "
              "AWS_ENDPOINT_URL",
              Shown);
}

/// With \p Below, a star crosses slashes.
static std::vector<Listed> listMatches(const Bucket &Home,
                                       const std::string &Glob, bool Below) {
  size_t Fixed = Glob.find_first_of("*?[\\");
  // XML cannot hold every key as it is.
  Query Parameters = {{"encoding-type", "url"}, {"list-type", "2"}};
  if (Fixed != 0)
    Parameters["prefix"] = Glob.substr(0, Fixed);
  // No deeper key can match.
  if (!Below && Glob.find('/', Fixed) == std::string::npos)
    Parameters["delimiter"] = "/";

  std::vector<Listed> Matches;
  std::string LastKey;
  for (std::set<std::string> Tokens;;) {
    Page Next = readPage(Home, Parameters, Home.nameOf(Glob));
    for (Listed &Entry : Next.Entries) {
      LastKey = Entry.Key;
      if (Entry.Key == Glob)
        return {Entry};
      if (!Entry.Key.ends_with('/') &&
          ::fnmatch(Glob.c_str(), Entry.Key.c_str(),
                    Below ? 0 : FNM_PATHNAME | FNM_PERIOD) == 0)
        Matches.push_back(std::move(Entry));
    }
    // Under a prefix that ends inside a name, SeaweedFS 4.09 gives tokens that
    // lead to an empty last page. Believing it would silently lose shards.
    if (!Next.Truncated && Next.Entries.empty() && !LastKey.empty() &&
        Parameters.erase("continuation-token") != 0) {
      Parameters["start-after"] = LastKey;
      continue;
    }
    if (!Next.Truncated)
      return Matches;
    if (Next.NextToken.empty() || !Tokens.insert(Next.NextToken).second)
      throw Error("cannot list '{}': the server says that there are more keys, "
                  "but gives no way to them",
                  Home.nameOf(Glob));
    Parameters.erase("start-after");
    Parameters["continuation-token"] = Next.NextToken;
  }
}

static std::vector<Listed> listBelow(const Bucket &Home, std::string Folder) {
  if (!Folder.empty() && !Folder.ends_with('/'))
    Folder += '/';
  std::vector<Listed> Matches =
      listMatches(Home, escapeGlob(Folder) + "*", /*Below=*/true);
  std::erase_if(Matches, [&](const Listed &Entry) {
    return std::ranges::any_of(
        split(std::string_view(Entry.Key).substr(Folder.size()), '/'),
        isLitter);
  });
  return Matches;
}

static std::vector<Listed> listKeys(const Bucket &Home,
                                    const std::string &Key) {
  if (Key.find_first_of(Wildcards) == std::string::npos)
    return {{Key, std::nullopt, ""}};
  // A folder that exists under its very name, such as "data [2024]", is meant.
  std::string Folder =
      Key.substr(0, Key.rfind('/', Key.find_first_of("*?")) + 1);
  if (Folder.find('[') != std::string::npos)
    if (std::vector<Listed> Matches = listMatches(
            Home, escapeGlob(Folder) + Key.substr(Folder.size()), false);
        !Matches.empty())
      return Matches;
  return listMatches(Home, Key, false);
}

std::vector<Object> findInS3(const abi::UrlParts &Url, bool Below) {
  if (!Url.User.empty() || !Url.Query.empty())
    throw Error("'{}' {}", Url.shown(), abi::BucketTakesNoCredentials);
  size_t Slash = Url.Place.find('/');
  if (!Below && (Slash == std::string_view::npos || Url.Place.ends_with('/')))
    throw Error("'{}' is a folder; add a name or a glob such as *.npy",
                Url.shown());
  auto Home = std::make_shared<Bucket>(std::string(Url.Place.substr(0, Slash)));
  std::string Key(
      Slash == std::string_view::npos ? "" : Url.Place.substr(Slash + 1));
  std::vector<Listed> Matches =
      Below ? listBelow(*Home, Key) : listKeys(*Home, Key);
  std::vector<Object> Found;
  for (const Listed &Entry : Matches) {
    auto Source = std::make_shared<S3Resource>(Home, Entry.Key);
    std::string Name = Home->nameOf(Entry.Key);
    Found.push_back(Entry.Size && !Entry.Tag.empty()
                        ? Object{Name, *Entry.Size, Entry.Tag, Source, true}
                        : Resource::describe(Source, Name));
  }
  return Found;
}

} // namespace ingot::runtime
