#include "test/runtime/Files.h"

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace fs = std::filesystem;

namespace ingot::runtime::test {

void InFolder::SetUp() {
  std::string Pattern = fs::temp_directory_path() / "ingot-XXXXXX";
  ASSERT_NE(::mkdtemp(Pattern.data()), nullptr);
  Before = fs::current_path();
  Folder = Pattern;
  fs::current_path(Folder);
  ::setenv("INGOT_CACHE", (Folder / "cache").c_str(), /*overwrite=*/1);
}

void InFolder::TearDown() {
  fs::current_path(Before);
  fs::remove_all(Folder);
}

void put(const fs::path &Path, const std::string &Content) {
  fs::create_directories(fs::absolute(Path).parent_path());
  fs::remove(Path);
  std::ofstream(Path, std::ios::binary) << Content;
}

std::string slurp(const fs::path &Path) {
  std::ifstream In(Path, std::ios::binary);
  EXPECT_TRUE(In.is_open()) << Path;
  std::ostringstream Content;
  Content << In.rdbuf();
  return Content.str();
}

std::string npyWithHeader(const std::string &Header, const std::string &Data,
                          int Version) {
  return std::string("\x93NUMPY") + static_cast<char>(Version) + '\0' +
         bytesOf<size_t>({Header.size()}).substr(0, Version == 1 ? 2 : 4) +
         Header + Data;
}

std::string npy(const std::string &Type, const std::string &Shape,
                const std::string &Data, bool Fortran, int Version) {
  return npyWithHeader("{'descr': '" + Type + "', 'fortran_order': " +
                           (Fortran ? "True" : "False") +
                           ", 'shape': " + Shape + ", }  \n",
                       Data, Version);
}

std::string idx(char Type, const std::vector<uint32_t> &Shape,
                const std::string &Data) {
  std::string File = {0, 0, Type, static_cast<char>(Shape.size())};
  for (uint32_t Extent : Shape)
    File += bytesOf<uint32_t>({__builtin_bswap32(Extent)});
  return File + Data;
}

std::string gzip(const std::string &Data) {
  gzFile Out = gzopen("packing.gz", "wb");
  gzwrite(Out, Data.data(), Data.size());
  gzclose(Out);
  return slurp("packing.gz");
}

std::string safetensors(const std::string &Header, const std::string &Data) {
  return bytesOf<uint64_t>({Header.size()}) + Header + Data;
}

} // namespace ingot::runtime::test
