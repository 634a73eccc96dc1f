/// \file
/// Where the compiler keeps executables, and the runtime data.

#ifndef INGOT_RUNTIME_ABI_CACHEFOLDER_H
#define INGOT_RUNTIME_ABI_CACHEFOLDER_H

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace ingot::abi {

/// Whether \p Folder can be written, or made.
inline bool isWritableFolder(std::filesystem::path Folder) {
  std::error_code Ignored;
  Folder = std::filesystem::absolute(Folder, Ignored);
  while (Folder.has_relative_path() && !exists(symlink_status(Folder, Ignored)))
    Folder = Folder.parent_path();
  return is_directory(Folder, Ignored) &&
         ::access(Folder.c_str(), W_OK | X_OK) == 0;
}

/// Makes \p Folder for this user alone, or checks that it is so. In a place
/// that all can write, another user could have made it first.
inline bool claimPrivateFolder(const std::filesystem::path &Folder) {
  ::mkdir(Folder.c_str(), S_IRWXU);
  struct stat Status{};
  return ::lstat(Folder.c_str(), &Status) == 0 && S_ISDIR(Status.st_mode) &&
         Status.st_uid == ::geteuid() &&
         (Status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

/// The cache's folder \p Part, which may not exist yet. It is under INGOT_CACHE
/// if that is set, and otherwise in the first place that can be written: the
/// user's caches, or a private folder among the temporary files.
inline std::optional<std::filesystem::path> findCacheFolder(const char *Part) {
  auto Variable = [](const char *Name) -> std::filesystem::path {
    const char *Value = std::getenv(Name);
    return Value ? Value : "";
  };
  if (std::filesystem::path Chosen = Variable("INGOT_CACHE"); !Chosen.empty())
    return Chosen / Part;
  for (auto [Name, Below] :
       {std::pair("XDG_CACHE_HOME", "ingot"), {"HOME", ".cache/ingot"}})
    if (std::filesystem::path Base = Variable(Name);
        !Base.empty() && isWritableFolder(Base / Below / Part))
      return Base / Below / Part;
  std::string Own = "ingot-" + std::to_string(::geteuid());
  for (const std::filesystem::path &Base :
       {Variable("TMPDIR"), {"/tmp"}, {"/var/tmp"}})
    if (!Base.empty() && claimPrivateFolder(Base / Own) &&
        isWritableFolder(Base / Own / Part))
      return Base / Own / Part;
  return std::nullopt;
}

inline constexpr const char *NoCacheFolder =
    "neither the home folder nor a temporary one can hold the cache; set "
    "INGOT_CACHE to a folder that you can write";

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_CACHEFOLDER_H
