/// \file
/// Reading whole files, and writing them so that no crash leaves half of one.

#ifndef INGOT_RUNTIME_SUPPORT_FILE_H
#define INGOT_RUNTIME_SUPPORT_FILE_H

#include <sys/stat.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace ingot::runtime {

/// Read-only bytes whose copies share, and keep alive, the memory under them.
struct SharedBytes {
  std::span<const std::byte> Bytes;
  std::shared_ptr<const void> Owner;
  /// All of the file that Bytes lie in, if it is mapped.
  std::span<const std::byte> Mapping = {};

  /// How much of a mapped file one pass need hold in memory at a time.
  static constexpr size_t Piece = 1 << 22;

  static SharedBytes adopt(std::vector<std::byte> Buffer);

  SharedBytes part(size_t Offset, size_t Size = std::dynamic_extent) const {
    return {Bytes.subspan(Offset, Size), Owner, Mapping};
  }

  /// Stops \p Done, some of Bytes, from counting as this process's memory. They
  /// stay readable.
  void evict(std::span<const std::byte> Done) const;

  /// Gives \p Use each Piece in turn, and then evicts it.
  void forEachPiece(const auto &Use) const {
    for (size_t At = 0; At < Bytes.size(); At += Piece) {
      auto Next = Bytes.subspan(At, std::min(Piece, Bytes.size() - At));
      Use(Next);
      evict(Next);
    }
  }
};

/// Lets go of the pages that one pass over a mapped file has left behind.
class PageReleaser {
public:
  /// It does so each time that they come to \p Stride bytes.
  explicit PageReleaser(const SharedBytes &Content, size_t Stride = 4 << 20)
      : Content(Content), Stride(Stride) {}

  void reach(size_t Offset) {
    if (Offset - Done < Stride)
      return;
    Content.evict(Content.Bytes.subspan(Done, Offset - Done));
    Done = Offset;
  }

private:
  const SharedBytes &Content;
  size_t Stride;
  size_t Done = 0;
};

/// Maps a regular file, or reads a pipe to its end.
SharedBytes readFile(const std::filesystem::path &Path);

/// An open file or folder. Every failure throws an Error with its path.
class File {
public:
  /// \p Flags are those of open(2).
  File(std::filesystem::path Path, int Flags);
  File(const File &) = delete;
  File &operator=(const File &) = delete;
  ~File();

  int descriptor() const { return Descriptor; }
  struct stat status() const;
  /// All of a regular file. The mapping keeps any lock on the file, and needs
  /// no descriptor for that.
  SharedBytes map() const;
  void write(std::span<const std::byte> Bytes);
  /// Has the next write go to \p Offset.
  void seek(uint64_t Offset);
  /// Moves all of \p Pending to the end of a file of \p Size bytes or,
  /// throwing, none of it.
  void append(std::string &Pending, size_t &Size);
  void truncate(size_t Size);
  /// Returns once what was written would survive a power cut.
  void sync();

  /// Throws "cannot <Verb> <path>: <errno>".
  [[noreturn]] void fail(std::string_view Verb) const;

private:
  std::filesystem::path Path;
  int Descriptor;
};

/// Replaces a file in one step. Until commit() the bytes go to a temporary file
/// beside it, which is removed if commit() is never reached.
class AtomicFile {
public:
  /// With \p Contested, other processes may be writing the same path.
  explicit AtomicFile(std::filesystem::path Path, bool Contested = false);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> Bytes) { Temporary.write(Bytes); }
  /// Holds only a little of a mapped file in memory at a time.
  void write(const SharedBytes &Content);
  /// The file at temporaryPath().
  File &draft() { return Temporary; }
  void commit();

  /// What a killed process may leave behind while it writes \p Path.
  static std::filesystem::path temporaryPath(std::filesystem::path Path);

private:
  std::filesystem::path Path, Draft;
  File Temporary;
};

/// Replaces a file by \p Text in one step, unless it holds just that already.
void updateFile(const std::filesystem::path &Path, std::string_view Text);

/// Replaces \p Copy in one step. Where the file system has hard links, that
/// takes neither time nor space, so neither file may ever be written in place.
void linkFile(const std::filesystem::path &Original,
              const std::filesystem::path &Copy);
/// What a killed process may leave behind there.
std::filesystem::path linkDraftIn(const std::filesystem::path &Folder);
/// Like linkFile(), but the two share nothing.
void copyFile(const std::filesystem::path &Original,
              const std::filesystem::path &Copy);

/// Renames a file or folder, for good.
void moveFile(const std::filesystem::path &From,
              const std::filesystem::path &To);

/// With its parents. Gives whether it was missing.
bool createFolder(const std::filesystem::path &Path);

/// Throws if it is there and stays.
void removeFile(const std::filesystem::path &Path);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_FILE_H
