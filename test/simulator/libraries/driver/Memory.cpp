#include "test/simulator/libraries/driver/Memory.h"

#include "test/simulator/libraries/common/Refusal.h"

#include <cuda.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace ingot::sim {

/// Above all that a process maps, so the host crashes if it follows one.
constexpr uint64_t FirstAddress = uint64_t(1) << 52;
/// Wide enough that no 32-bit offset reaches the next allocation.
constexpr uint64_t Gap = uint64_t(1) << 36;
/// The driver promises this much, and an allocation here has no more.
constexpr uint64_t Alignment = 256;

bool isDeviceAddress(uint64_t Address) { return Address >= FirstAddress; }

Mapping::Mapping(uint64_t Size) : Size(Size) {
  void *Start = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Start == MAP_FAILED)
    refuse(CUDA_ERROR_OUT_OF_MEMORY, "the host cannot map ", Size, " bytes");
  Bytes = static_cast<std::byte *>(Start);
}

Mapping::~Mapping() { munmap(Bytes, Size); }

uint64_t DeviceMemory::allocate(uint64_t Size) {
  // No address is used twice in a process, on any device.
  static uint64_t Next = FirstAddress;
  if (Size == 0)
    refuse(CUDA_ERROR_INVALID_VALUE, "the size is 0");
  if (Size > available())
    refuse(CUDA_ERROR_OUT_OF_MEMORY);
  if (Next + Size + Gap >= ptx::GlobalMemory::AddressLimit)
    refuse(CUDA_ERROR_OUT_OF_MEMORY, "the simulator has no addresses left");
  uint64_t Address = Next + Alignment;
  Allocations.try_emplace(Address, Size);
  Next += (Size / Gap + 2) * Gap;
  Used += Size;
  return Address;
}

void DeviceMemory::release(uint64_t Address) {
  auto Found = Allocations.find(Address);
  if (Found == Allocations.end())
    refuse(CUDA_ERROR_INVALID_VALUE, "no allocation starts at ", Hex{Address});
  Used -= Found->second.Bytes.size();
  Allocations.erase(Found);
}

std::optional<ptx::Region> DeviceMemory::find(uint64_t Address) const {
  auto After = Allocations.upper_bound(Address);
  if (After == Allocations.begin())
    return std::nullopt;
  const auto &[Start, A] = *std::prev(After);
  if (Address - Start >= A.Bytes.size())
    return std::nullopt;
  return ptx::Region{Start, A.Bytes.size(), A.Bytes.data(),
                     reinterpret_cast<uint8_t *>(A.Written.data())};
}

std::optional<ptx::Region> DeviceMemory::slice(uint64_t Address,
                                               uint64_t Size) const {
  std::optional<ptx::Region> Whole = find(Address);
  if (!Whole)
    return std::nullopt;
  uint64_t Offset = Address - Whole->Address;
  if (Size > Whole->Size - Offset)
    return std::nullopt;
  return ptx::Region{Address, Size, Whole->Bytes + Offset,
                     Whole->Written + Offset};
}

void *PinnedMemory::allocate(uint64_t Size) {
  if (Size == 0)
    refuse(CUDA_ERROR_INVALID_VALUE, "the size is 0");
  auto Block = std::make_shared<PinnedBlock>(Size);
  std::byte *Start = Block->Pages.data();
  std::fill_n(Start, Size, Poison);
  Blocks.emplace(std::bit_cast<uintptr_t>(Start), std::move(Block));
  return Start;
}

void PinnedMemory::release(void *Pointer) {
  auto Found = Blocks.find(std::bit_cast<uintptr_t>(Pointer));
  if (Found == Blocks.end())
    refuse(CUDA_ERROR_INVALID_VALUE, "no pinned buffer starts at ", Pointer);
  Found->second->Freed = true;
  Blocks.erase(Found);
}

std::shared_ptr<PinnedBlock> PinnedMemory::find(const void *Pointer,
                                                uint64_t Size) const {
  auto Address = std::bit_cast<uintptr_t>(Pointer);
  auto After = Blocks.upper_bound(Address);
  if (After == Blocks.begin())
    return nullptr;
  const auto &[Start, Block] = *std::prev(After);
  uint64_t Offset = Address - Start;
  if (Offset >= Block->Pages.size())
    return nullptr;
  if (Size > Block->Pages.size() - Offset)
    refuse(CUDA_ERROR_INVALID_VALUE, Size, " bytes at ", Pointer,
           " are out of bounds of their pinned buffer");
  return Block;
}

} // namespace ingot::sim
