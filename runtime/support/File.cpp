#include "runtime/support/File.h"

#include "runtime/support/Error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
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

AtomicFile::AtomicFile(fs::path Path)
    : Path(std::move(Path)),
      Temporary(temporaryPath(this->Path), O_WRONLY | O_CREAT | O_TRUNC) {}

AtomicFile::~AtomicFile() { ::unlink(temporaryPath(Path).c_str()); }

void AtomicFile::commit() {
  Temporary.sync();
  if (::rename(temporaryPath(Path).c_str(), Path.c_str()) != 0)
    Temporary.fail("rename");
  File(fs::absolute(Path).parent_path(), O_RDONLY | O_DIRECTORY).sync();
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

void removeFile(const fs::path &Path) {
  if (std::error_code Failure; !fs::remove(Path, Failure) && Failure)
    throw Error("cannot remove '{}': {}", Path.string(), Failure.message());
}

} // namespace ingot::runtime
