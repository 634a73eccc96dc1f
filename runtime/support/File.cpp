#include "runtime/support/File.h"

#include "runtime/support/Error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

namespace fs = std::filesystem;

namespace ingot::runtime {

SharedBytes SharedBytes::adopt(std::vector<std::byte> Buffer) {
  auto Owner = std::make_shared<std::vector<std::byte>>(std::move(Buffer));
  return {*Owner, Owner};
}

void SharedBytes::evict(std::span<const std::byte> Done) const {
  if (Mapping.empty())
    return;
  // A fault maps the neighbours of its page too, but none beyond this.
  constexpr size_t Reach = size_t{2} << 20;
  size_t Offset = Done.data() - Mapping.data();
  size_t Begin = (Offset - std::min(Offset, Reach)) / Reach * Reach;
  size_t End = std::min(Offset + Done.size() + Reach, Mapping.size());
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  ::madvise(const_cast<std::byte *>(&Mapping[Begin]), End - Begin,
            MADV_DONTNEED);
}

static SharedBytes readToEnd(const File &In) {
  constexpr size_t Chunk = 1 << 16;
  std::vector<std::byte> Buffer;
  for (;;) {
    size_t Size = Buffer.size();
    Buffer.resize(Size + Chunk);
    ssize_t Got = ::read(In.descriptor(), &Buffer[Size], Chunk);
    if (Got < 0)
      In.fail("read");
    Buffer.resize(Size + Got);
    if (Got == 0)
      return SharedBytes::adopt(std::move(Buffer));
  }
}

SharedBytes readFile(const fs::path &Path) {
  File In(Path, O_RDONLY);
  mode_t Mode = In.status().st_mode;
  if (S_ISFIFO(Mode))
    return readToEnd(In);
  if (!S_ISREG(Mode))
    throw Error("'{}' is a {}, not a file", Path.string(),
                S_ISDIR(Mode) ? "folder" : "device");
  return In.map();
}

File::File(fs::path Path, int Flags)
    : Path(std::move(Path)),
      Descriptor(::open(this->Path.c_str(), Flags | O_CLOEXEC, 0666)) {
  if (Descriptor < 0)
    fail((Flags & O_CREAT) != 0 ? "write" : "open");
}

File::~File() { ::close(Descriptor); }

struct stat File::status() const {
  struct stat Status{};
  if (::fstat(Descriptor, &Status) != 0)
    fail("read");
  return Status;
}

SharedBytes File::map() const {
  size_t Size = status().st_size;
  if (Size == 0)
    return {};
  void *Start = ::mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, Descriptor, 0);
  if (Start == MAP_FAILED)
    fail("map");
  std::span Whole(static_cast<const std::byte *>(Start), Size);
  return {Whole,
          {Start, [Size](void *Address) { ::munmap(Address, Size); }},
          Whole};
}

void File::write(std::span<const std::byte> Bytes) {
  while (!Bytes.empty()) {
    ssize_t Written = ::write(Descriptor, Bytes.data(), Bytes.size());
    if (Written >= 0)
      Bytes = Bytes.subspan(Written);
    else if (errno != EINTR)
      fail("write");
  }
}

void File::seek(uint64_t Offset) {
  if (::lseek(Descriptor, static_cast<off_t>(Offset), SEEK_SET) < 0)
    fail("write");
}

void File::append(std::string &Pending, size_t &Size) {
  try {
    write(std::as_bytes(std::span(Pending)));
  } catch (const Error &) {
    truncate(Size);
    throw;
  }
  Size += Pending.size();
  Pending.clear();
}

void File::truncate(size_t Size) {
  if (::ftruncate(Descriptor, static_cast<off_t>(Size)) != 0)
    fail("write");
}

void File::sync() {
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (::fsync(Descriptor) != 0 && errno != EINVAL)
    fail("write");
}

void File::fail(std::string_view Verb) const {
  std::string Cause = std::generic_category().message(errno);
  throw Error("cannot {} '{}': {}", Verb, Path.string(), Cause);
}

static void syncFolderOf(const fs::path &Path) {
  File(fs::absolute(Path).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

static fs::path draftOf(fs::path Path, bool Contested) {
  if (Contested)
    Path += fmt::format(".{:08x}", std::random_device()());
  return AtomicFile::temporaryPath(Path);
}

AtomicFile::AtomicFile(fs::path Path, bool Contested)
    : Path(std::move(Path)), Draft(draftOf(this->Path, Contested)),
      Temporary(Draft, O_WRONLY | O_CREAT | O_TRUNC) {}

AtomicFile::~AtomicFile() { ::unlink(Draft.c_str()); }

void AtomicFile::write(const SharedBytes &Content) {
  Content.forEachPiece([&](std::span<const std::byte> Next) { write(Next); });
}

void AtomicFile::commit() {
  Temporary.sync();
  moveFile(Draft, Path);
}

fs::path AtomicFile::temporaryPath(fs::path Path) { return Path += ".partial"; }

void updateFile(const std::filesystem::path &Path, std::string_view Text) {
  auto Bytes = std::as_bytes(std::span(Text));
  if (std::filesystem::is_regular_file(Path) &&
      std::ranges::equal(readFile(Path).Bytes, Bytes))
    return;
  AtomicFile Out(Path);
  Out.write(Bytes);
  Out.commit();
}

fs::path linkDraftIn(const fs::path &Folder) { return Folder / "ingot.link"; }

void linkFile(const fs::path &Original, const fs::path &Copy) {
  // Not AtomicFile's name for it: writing that would truncate the original.
  fs::path Link = linkDraftIn(Copy.parent_path());
  removeFile(Link);
  std::error_code Failure;
  fs::create_hard_link(fs::canonical(Original, Failure), Link, Failure);
  if (Failure)
    return copyFile(Original, Copy);
  moveFile(Link, Copy);
  // A rename between two links to one file leaves both.
  removeFile(Link);
}

void copyFile(const fs::path &Original, const fs::path &Copy) {
  SharedBytes Content = readFile(Original);
  AtomicFile Out(Copy);
  Out.write(Content);
  Out.commit();
}

void moveFile(const fs::path &From, const fs::path &To) {
  if (::rename(From.c_str(), To.c_str()) != 0) {
    std::string Cause = std::generic_category().message(errno);
    throw Error("cannot rename '{}': {}", From.string(), Cause);
  }
  syncFolderOf(To);
}

bool createFolder(const fs::path &Path) {
  std::error_code Failure;
  bool Created = fs::create_directories(Path, Failure);
  if (Failure)
    throw Error("cannot create the folder '{}': {}", Path.string(),
                Failure.message());
  return Created;
}

void removeFile(const fs::path &Path) {
  if (std::error_code Failure; !fs::remove(Path, Failure) && Failure)
    throw Error("cannot remove '{}': {}", Path.string(), Failure.message());
}

} // namespace ingot::runtime
