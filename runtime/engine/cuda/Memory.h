/// \file
/// A program's memory on the GPU.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_MEMORY_H
#define INGOT_RUNTIME_ENGINE_CUDA_MEMORY_H

#include "runtime/abi/program.pb.h"
#include "runtime/engine/cuda/Driver.h"

#include <array>
#include <bit>
#include <cstdint>

namespace ingot::runtime::cuda {

/// How many batches can be on their way at once.
inline constexpr size_t BatchesInFlight = 2;

/// As the libraries take an address on the GPU.
inline void *asPointer(Address Start) { return std::bit_cast<void *>(Start); }

struct Region {
  Address Start = 0;
  uint64_t Bytes = 0;
};

/// One allocation that holds all arenas but the host's and, for each batch in
/// flight, a buffer as large as the input arena. It is not cleared.
class Memory {
public:
  /// Throws, with the bytes needed and free and the `memory` to build with, if
  /// it does not fit.
  Memory(const Driver &Cu, const Gpu &Card, const abi::Program &Program);

  Region whole() const { return {Block.get(), Total}; }
  Region arena(abi::Arena Arena) const { return Regions.at(Arena); }
  /// Where a batch waits while the one before it is still in the input arena.
  Region landing(size_t Slot) const {
    return Regions.at(abi::Arena_ARRAYSIZE + Slot);
  }

  /// Throws unless the bytes lie inside the arena.
  Address locate(abi::Arena Arena, uint64_t Offset, uint64_t Bytes) const;
  Address locate(const abi::Slice &Slice) const {
    return locate(Slice.arena(), Slice.offset(), Slice.bytes());
  }
  /// The part of \p Slice that is aligned as the libraries need.
  Region workspace(const abi::Slice &Slice) const;

private:
  Resource<Address> Block;
  uint64_t Total = 0;
  std::array<Region, abi::Arena_ARRAYSIZE + BatchesInFlight> Regions;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_MEMORY_H
