/// \file
/// One device's memory, and the host memory pinned for it.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_MEMORY_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_MEMORY_H

#include "test/simulator/ptx/Module.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

namespace ingot::sim {

/// What the host sees of bytes that hold no value: a NaN in every float type.
inline constexpr std::byte Poison{0xff};

/// Zeroed pages, which cost nothing until they are touched.
class Mapping {
public:
  explicit Mapping(uint64_t Size);
  Mapping(const Mapping &) = delete;
  Mapping &operator=(const Mapping &) = delete;
  ~Mapping();

  std::byte *data() const { return Bytes; }
  uint64_t size() const { return Size; }

private:
  std::byte *Bytes;
  uint64_t Size;
};

class DeviceMemory {
public:
  explicit DeviceMemory(uint64_t Capacity) : Capacity(Capacity) {}

  uint64_t allocate(uint64_t Size);
  void release(uint64_t Address);

  uint64_t capacity() const { return Capacity; }
  uint64_t available() const { return Capacity - Used; }

  /// The whole allocation that holds \p Address.
  std::optional<ptx::Region> find(uint64_t Address) const;
  /// Just the given range, if one allocation holds all of it.
  std::optional<ptx::Region> slice(uint64_t Address, uint64_t Size) const;

private:
  struct Allocation {
    explicit Allocation(uint64_t Size) : Bytes(Size), Written(Size) {}
    Mapping Bytes, Written;
  };

  uint64_t Capacity, Used = 0;
  std::map<uint64_t, Allocation> Allocations;
};

/// Copies keep a block mapped, so that a graph that outlives it can be told.
struct PinnedBlock {
  explicit PinnedBlock(uint64_t Size) : Pages(Size) {}
  Mapping Pages;
  bool Freed = false;
};

class PinnedMemory {
public:
  void *allocate(uint64_t Size);
  void release(void *Pointer);

  /// Null for pageable memory. Refuses a range that runs off a block's end.
  std::shared_ptr<PinnedBlock> find(const void *Pointer, uint64_t Size) const;

private:
  std::map<uintptr_t, std::shared_ptr<PinnedBlock>> Blocks;
};

bool isDeviceAddress(uint64_t Address);

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_MEMORY_H
