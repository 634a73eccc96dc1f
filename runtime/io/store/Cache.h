/// \file
/// The folder of downloaded and converted files that a host's processes share.
///
/// An entry is written under another name and then renamed, and never changes.
/// Its writer holds an exclusive flock on it and its readers a shared one, so
/// the kernel knows what is in use, whoever is killed.

#ifndef INGOT_RUNTIME_IO_STORE_CACHE_H
#define INGOT_RUNTIME_IO_STORE_CACHE_H

#include "runtime/support/File.h"

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace ingot::runtime {

class Cache {
public:
  /// Appends to \p Out, which already holds \p Held bytes.
  using Filler = std::function<void(File &Out, uint64_t Held)>;

  /// Follows INGOT_CACHE and INGOT_CACHE_SIZE, and makes the folder.
  Cache();

  /// A file name for the entry that \p Description describes.
  static std::string keyFor(std::string_view Description);

  uint64_t capacity() const;

  /// Pins the entry if it is there, and of \p Size where that is known.
  std::optional<SharedBytes> find(const std::string &Key,
                                  std::optional<uint64_t> Size) const;

  /// Pins the entry, which only one of those who ask at once fills. An entry of
  /// known \p Size goes on from where an earlier attempt stopped.
  SharedBytes obtain(const std::string &Key, std::optional<uint64_t> Size,
                     const Filler &Fill) const;

  /// Maps a file that has no name, for what cannot be recognized again.
  SharedBytes scratch(const Filler &Fill) const;
  /// Such a file, still empty.
  std::unique_ptr<File> openScratch() const;

private:
  std::optional<SharedBytes> tryToFill(const std::string &Key,
                                       std::optional<uint64_t> Size,
                                       const Filler &Fill) const;
  /// Counts \p Bytes more, and evicts if that is too many.
  void charge(uint64_t Bytes) const;
  /// Returns how many bytes remain.
  uint64_t evict(uint64_t Capacity) const;

  std::filesystem::path Folder;
  std::optional<uint64_t> Cap;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_CACHE_H
