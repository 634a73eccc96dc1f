#include "runtime/io/formats/DataFile.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/formats/Compression.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace fs = std::filesystem;

namespace ingot::runtime {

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

bool isPacked(std::string_view Start) {
  return isCompressed(Start) || isZip(Start);
}

static DataFile unpack(const Object &Source, std::string_view Key,
                       const std::function<SharedBytes()> &Fetch) {
  return checkDataFile(
      Source.Name,
      convertInCache(Source, fmt::format("unpacked {}", Key), [&](Sink &To) {
        if (SharedBytes Packed = Fetch(); isZip(asText(Packed.Bytes)))
          unzip(Packed, Source.Name, Key, To);
        else
          decompress(Packed, Source.Name, To);
      }));
}

DataFile openPackedFile(const Object &Source, std::string_view Key) {
  return unpack(Source, Key, [&] { return pin(Source); });
}

DataFile openDataFile(const Object &Source, std::string_view Key) {
  SharedBytes Content = pin(Source);
  if (isPacked(asText(Content.Bytes)))
    return unpack(Source, Key, [&] { return Content; });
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
