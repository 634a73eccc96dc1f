#include "test/simulator/libraries/driver/Work.h"

#include "test/simulator/libraries/common/Refusal.h"

#include <cstring>

namespace ingot::sim {

ptx::Region Execution::access(uint64_t Address, uint64_t Size, bool Stores,
                              const char *What) {
  std::optional<ptx::Region> Part = Memory.slice(Address, Size);
  if (!Part)
    refuse(CUDA_ERROR_ILLEGAL_ADDRESS, Name, ": ", What,
           " is out of bounds: no allocation holds ", Size, " bytes at ",
           Hex{Address});
  if (Watched)
    Accesses.push_back({Address, Size, Stores});
  return *Part;
}

const std::byte *Execution::read(uint64_t Address, uint64_t Size,
                                 const char *What) {
  ptx::Region Part = access(Address, Size, false, What);
  if (const void *Flag = std::memchr(Part.Written, 0, Size))
    refuse(CUDA_ERROR_LAUNCH_FAILED, Name, ": ", What, " is uninitialized at ",
           Hex{Address + (static_cast<const uint8_t *>(Flag) - Part.Written)});
  return Part.Bytes;
}

std::byte *Execution::write(uint64_t Address, uint64_t Size, const char *What) {
  ptx::Region Part = access(Address, Size, true, What);
  std::memset(Part.Written, 1, Size);
  return Part.Bytes;
}

void Execution::clobber(uint64_t Address, uint64_t Size, const char *What) {
  std::memset(access(Address, Size, true, What).Written, 0, Size);
  Clobbered += Size;
}

Footprint Execution::footprint(Footprint Declared) const {
  for (const Access &A : Accesses)
    Declared.add(A.Address, A.Size, A.Stores);
  Log.addTo(Declared);
  Declared.normalize();
  return Declared;
}

} // namespace ingot::sim
