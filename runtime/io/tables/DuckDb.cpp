#include "runtime/io/tables/DuckDb.h"

#include "runtime/io/store/Settings.h"
#include "runtime/support/DataType.h"
#include "runtime/support/Error.h"

#include <filesystem>

namespace ingot::runtime {

static std::string &compilersFolder() {
  static std::string Folder;
  return Folder;
}

/// With no folder, the loader searches as it does for any library.
static std::string pathOf(const char *Library) {
  std::string Folder = firstVariable({"INGOT_PARQUET"});
  return std::filesystem::path(Folder.empty() ? compilersFolder() : Folder) /
         Library;
}

std::optional<std::string> locateDuckDb(const std::string &Folder) {
  std::error_code Ignored;
  if (std::filesystem::is_directory(Folder, Ignored))
    compilersFolder() = Folder;
  std::filesystem::path Path = pathOf("libstdc++.so.6");
  if (!Path.has_parent_path() || !std::filesystem::exists(Path, Ignored))
    return std::nullopt;
  return Path;
}

DuckDb::DuckDb(void *Library) : SharedObject(Library, "DuckDB") {
  Owned Config(DestroyConfig);
  int Failed = CreateConfig(&Config.Value);
  // A path is that of a descriptor, which another file may get next.
  for (const char *Setting :
       {"autoinstall_known_extensions", "autoload_known_extensions",
        "enable_external_file_cache"})
    Failed |= SetConfig(Config.Value, Setting, "false");
  // It would keep its threads for the whole run, and spill into ".tmp".
  Failed |= SetConfig(Config.Value, "threads", "1");
  Failed |= SetConfig(Config.Value, "temp_directory", "");
  char *Complaint = nullptr;
  if (Failed != 0 || Open(nullptr, &Database, Config.Value, &Complaint) != 0)
    throw Error("DuckDB does not start: {}",
                Complaint ? Complaint : "it must be version 1.3 or later");
}

const DuckDb &DuckDb::get(const std::string &Path) {
  static const DuckDb Loaded(SharedObject::require(
      pathOf("libduckdb.so"),
      fmt::format("'{}' is Parquet, which takes DuckDB's library; install "
                  "libduckdb from conda-forge, and set INGOT_PARQUET to the "
                  "folder that holds libduckdb.so",
                  Path)));
  return Loaded;
}

std::string_view DuckDb::String::text() const {
  if (Length <= Bytes.size())
    return {Bytes.data(), Length};
  return {std::bit_cast<const char *>(loadUnaligned<uintptr_t>(
              reinterpret_cast<const std::byte *>(&Bytes[4]))),
          Length};
}

} // namespace ingot::runtime
