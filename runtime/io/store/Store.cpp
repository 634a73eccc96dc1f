#include "runtime/io/store/Store.h"

#include "runtime/io/store/Cache.h"
#include "runtime/io/store/Local.h"
#include "runtime/io/store/Origin.h"
#include "runtime/io/store/Resource.h"
#include "runtime/io/store/S3.h"
#include "runtime/io/store/UrlText.h"
#include "runtime/io/store/Web.h"
#include "runtime/io/store/Workers.h"
#include "runtime/support/Error.h"

#include <algorithm>

namespace ingot::runtime {

static std::vector<Object> findAnywhere(const std::string &Pattern) {
  abi::UrlParts Url(Pattern);
  std::string Scheme = abi::lowered(Url.Scheme);
  if (Scheme.empty())
    return findFiles(Pattern);
  if (Scheme == "s3://")
    return findInS3(Url);
  if (Scheme == "https://" || Scheme == "http://")
    return findOnWeb(Url);
  throw Error("cannot read '{}': a URL starts with https://, http:// or s3://",
              Url.shown());
}

std::vector<Object> findObjects(const std::string &Pattern,
                                std::string_view Hint) {
  std::vector<Object> Found;
  try {
    Found = findAnywhere(Pattern);
  } catch (const MissingError &Failure) {
    throw Error("{}{}", Failure.what(), Hint);
  }
  if (Found.empty() && Pattern.find_first_of(Wildcards) != std::string::npos)
    throw Error("no file matches '{}'{}", Pattern, Hint);
  if (Found.empty())
    throw Error("data file '{}' does not exist{}", Pattern, Hint);
  std::ranges::sort(Found, precedes, &Object::Name);
  return Found;
}

std::vector<Object> findBelow(const std::string &Folder) {
  abi::UrlParts Url(Folder);
  if (Url.Scheme.empty())
    return findFilesBelow(Folder);
  if (abi::lowered(Url.Scheme) != "s3://")
    throw Error("'{}' would be a folder, but only S3 lists its files",
                Url.shown());
  return findInS3(Url, /*Below=*/true);
}

bool precedes(std::string_view A, std::string_view B) {
  auto IsDigit = [](char Byte) { return Byte >= '0' && Byte <= '9'; };
  auto TakeNumber = [&](std::string_view &Rest) {
    std::string_view Digits(Rest.begin(),
                            std::ranges::find_if_not(Rest, IsDigit));
    Rest.remove_prefix(Digits.size());
    Digits.remove_prefix(
        std::min(Digits.find_first_not_of('0'), Digits.size()));
    return std::pair(Digits.size(), Digits);
  };
  std::string_view Left = A, Right = B;
  while (!Left.empty() && !Right.empty()) {
    if (IsDigit(Left.front()) && IsDigit(Right.front())) {
      if (auto Order = TakeNumber(Left) <=> TakeNumber(Right); Order != 0)
        return Order < 0;
    } else if (Left.front() != Right.front()) {
      return Left < Right;
    } else {
      Left.remove_prefix(1);
      Right.remove_prefix(1);
    }
  }
  return Left.empty() && Right.empty() ? A < B : Left.empty();
}

std::string pathBeside(const std::string &Pattern, const Object &Found,
                       std::string_view Name) {
  abi::UrlParts Url(Pattern);
  std::string_view Place =
      std::string_view(Found.Name).substr(Url.Scheme.size());
  std::string Folder(Place.substr(0, Place.rfind('/') + 1));
  if (Url.Scheme.empty() || abi::lowered(Url.Scheme) == "s3://")
    return fmt::format("{}{}{}", Url.Scheme, Folder, Name);
  return fmt::format("{}{}{}{}{}", Url.Scheme, Url.User,
                     Folder.empty() ? std::string(Place) + "/" : Folder,
                     percentEncode(Name, /*KeepSlashes=*/true), Url.Query);
}

std::vector<std::string> readHeads(std::span<const Object> Objects,
                                   size_t Bytes) {
  std::vector<std::string> Heads(Objects.size());
  forEachAtOnce(Objects.size(), [&](size_t I) {
    const Object &Wanted = Objects[I];
    if (size_t Count = std::min<uint64_t>(Bytes, Wanted.Size); Count != 0)
      Heads[I] = Wanted.Remote ? Wanted.Remote->readHead(Wanted, Count)
                               : readFileHead(Wanted, Count);
  });
  return Heads;
}

SharedBytes pin(const Object &Wanted) {
  if (Wanted.Remote)
    return Wanted.Remote->pin(Wanted);
  SharedBytes Content = readFile(Wanted.Name);
  checkUnchanged(Wanted);
  return Content;
}

std::string cacheKey(const Object &Source, std::string_view Recipe) {
  std::string Identity = Source.Remote
                             ? Source.Remote->identity()
                             : std::filesystem::absolute(Source.Name).string();
  if (Source.Part)
    Identity += fmt::format(" {}-{}", Source.Part->First, Source.Part->End);
  return Cache::keyFor(fmt::format("{}:{} {}:{} {} {}", Identity.size(),
                                   Identity, Source.Version.size(),
                                   Source.Version, Source.Size, Recipe));
}

SharedBytes pinConverted(const Object &Source, std::string_view Recipe,
                         const std::function<void(File &Out)> &Convert) {
  auto Fill = [&](File &Out, uint64_t) {
    Convert(Out);
    if (!Source.Remote)
      checkUnchanged(Source);
  };
  if (Source.Version.empty())
    return Cache().scratch(Fill);
  return Cache().obtain(cacheKey(Source, fmt::format("as {}", Recipe)),
                        std::nullopt, Fill);
}

} // namespace ingot::runtime
