/// \file
/// ZIP archives, which NPZ files are too.

#include "runtime/io/formats/Compression.h"

#include "runtime/io/store/Local.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <map>

namespace ingot::runtime {

namespace {

/// An archive in memory, in minizip's hands.
class Zip {
public:
  Zip(std::string_view Bytes, const std::string &Path);
  Zip(const Zip &) = delete;
  Zip &operator=(const Zip &) = delete;
  ~Zip() { unzClose(Handle); }

  /// Its files, but for folders and litter.
  std::map<std::string, unz64_file_pos> list() const;
  void extract(const unz64_file_pos &Place, Sink &To) const;

private:
  void require(bool Holds) const {
    if (!Holds)
      throw Error("'{}' is a ZIP archive that is truncated, damaged, encrypted "
                  "or packed by another method than deflate; unpack it",
                  Path);
  }

  std::string_view Bytes;
  uint64_t At = 0;
  const std::string &Path;
  unzFile Handle;
};

} // namespace

Zip::Zip(std::string_view All, const std::string &Path)
    : Bytes(All), Path(Path) {
  zlib_filefunc64_def Calls{};
  Calls.opaque = this;
  Calls.zopen64_file = [](void *Self, const void *, int) { return Self; };
  Calls.zread_file = [](void *Self, void *, void *To, uLong Size) -> uLong {
    auto &Own = *static_cast<Zip *>(Self);
    size_t Got = Own.Bytes.copy(static_cast<char *>(To), Size, Own.At);
    Own.At += Got;
    return Got;
  };
  Calls.ztell64_file = [](void *Self, void *) -> ZPOS64_T {
    return static_cast<Zip *>(Self)->At;
  };
  Calls.zseek64_file = [](void *Self, void *, ZPOS64_T By, int From) -> long {
    auto &Own = *static_cast<Zip *>(Self);
    if (From != ZLIB_FILEFUNC_SEEK_SET)
      By += From == ZLIB_FILEFUNC_SEEK_CUR ? Own.At : Own.Bytes.size();
    Own.At = std::min<uint64_t>(By, Own.Bytes.size());
    return Own.At == By ? 0 : -1;
  };
  Calls.zclose_file = Calls.zerror_file = [](void *, void *) { return 0; };
  Handle = unzOpen2_64("", &Calls);
  require(Handle != nullptr);
}

std::map<std::string, unz64_file_pos> Zip::list() const {
  std::map<std::string, unz64_file_pos> Files;
  int Code = unzGoToFirstFile(Handle);
  for (; Code == UNZ_OK; Code = unzGoToNextFile(Handle)) {
    std::array<char, 1024> Name{};
    require(unzGetCurrentFileInfo64(Handle, nullptr, Name.data(),
                                    Name.size() - 1, nullptr, 0, nullptr,
                                    0) == UNZ_OK);
    std::vector<std::string_view> Steps = split(Name.data(), '/');
    if (!Steps.back().empty() && std::ranges::none_of(Steps, isLitter))
      unzGetFilePos64(Handle, &Files[Name.data()]);
  }
  require(Code == UNZ_END_OF_LIST_OF_FILE);
  return Files;
}

void Zip::extract(const unz64_file_pos &Place, Sink &To) const {
  unz_file_info64 Facts{};
  require(unzGoToFilePos64(Handle, &Place) == UNZ_OK &&
          unzGetCurrentFileInfo64(Handle, &Facts, nullptr, 0, nullptr, 0,
                                  nullptr, 0) == UNZ_OK &&
          (Facts.flag & 1) == 0 &&
          (Facts.compression_method == 0 ||
           Facts.compression_method == Z_DEFLATED) &&
          unzOpenCurrentFile(Handle) == UNZ_OK);
  // No more is read than the entry says.
  checkExpansion(Path, std::min<uint64_t>(Facts.compressed_size, Bytes.size()),
                 Facts.uncompressed_size);
  std::vector<char> Buffer(1 << 18);
  uint64_t Written = 0;
  while (int Got = unzReadCurrentFile(Handle, Buffer.data(), Buffer.size())) {
    require(Got > 0);
    To.add(Buffer.data(), Got);
    Written += Got;
  }
  require(unzCloseCurrentFile(Handle) == UNZ_OK &&
          Written == Facts.uncompressed_size);
}

void unzip(const SharedBytes &Archive, const std::string &Path,
           std::string_view Key, Sink &To) {
  Zip Open(asText(Archive.Bytes), Path);
  std::map<std::string, unz64_file_pos> Files = Open.list();
  if (auto Found = Files.find(fmt::format("{}.npy", Key)); Found != Files.end())
    return Open.extract(Found->second, To);
  if (Files.size() == 1 && Key.empty())
    return Open.extract(Files.begin()->second, To);

  if (Files.contains("[Content_Types].xml") || Files.contains("content.xml"))
    throw Error("'{}' is a workbook; save the sheet as CSV", Path);
  std::vector<std::string> Names;
  bool OnlyArrays = !Files.empty();
  for (const auto &[Name, Place] : Files) {
    bool IsArray = Name.ends_with(".npy");
    Names.push_back(Name.substr(0, Name.size() - (IsArray ? 4 : 0)));
    OnlyArrays &= IsArray;
  }
  if (!OnlyArrays)
    throw Error("'{}' is an archive of {} files; unpack it, or save an array "
                "with numpy.save{}",
                Path, Files.size(), listSome(Names));
  if (Key.empty())
    throw Error("'{}' holds {} arrays; name one, as in npy(path, key = {:?}){}",
                Path, Files.size(), Names.front(), listSome(Names));
  throw Error("'{}' has no array '{}'{}{}", Path, Key, suggest(Key, Names),
              listSome(Names));
}

} // namespace ingot::runtime
