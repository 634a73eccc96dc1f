#include "runtime/engine/cpu/Pages.h"

#include "runtime/support/Error.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

namespace ingot::runtime {

static constexpr size_t HugePage = size_t{2} << 20;

Pages::Pages(size_t Size, std::string_view Purpose) : Mapping(nullptr, {0}) {
  bool Huge = Size >= HugePage;
  // Room to move the start up to a huge page.
  size_t Space = Huge ? Size + HugePage : std::max<size_t>(Size, 1);
  void *Start = Space < Size ? MAP_FAILED
                             : ::mmap(nullptr, Space, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Start == MAP_FAILED)
    throw Error("out of memory: cannot allocate {} MiB for {}", Size >> 20,
                Purpose);
  Mapping = {Start, Unmap{Space}};
  if (Huge) {
    std::align(HugePage, Size, Start, Space);
    // Only advice: small pages are slower but just as correct.
    size_t Whole = Size / HugePage * HugePage;
    ::madvise(Start, Whole, MADV_HUGEPAGE);
    // One more would take memory that no budget has counted.
    ::madvise(static_cast<std::byte *>(Start) + Whole, Space - Whole,
              MADV_NOHUGEPAGE);
  }
  Bytes = {static_cast<std::byte *>(Start), Size};
}

void Pages::Unmap::operator()(void *Start) const { ::munmap(Start, Size); }

} // namespace ingot::runtime
