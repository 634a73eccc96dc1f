/// \file
/// Measures how fast a pool's threads can go.

#ifndef INGOT_RUNTIME_ENGINE_CPU_CEILING_H
#define INGOT_RUNTIME_ENGINE_CPU_CEILING_H

#include "runtime/engine/cpu/ThreadPool.h"

#include <cstddef>
#include <span>

namespace ingot::runtime {

/// More bytes than most processors' caches hold.
inline constexpr size_t BeyondCaches = size_t{128} << 20;

/// FLOP/s of f32 multiply-adds in the processor's widest registers.
double measureFlops(ThreadPool &Pool, unsigned Threads);

/// The bytes loaded and stored in a second, while \p Memory is changed in
/// place. It must be aligned as an arena is. 0 if there is too little of it.
double measureTraffic(ThreadPool &Pool, std::span<std::byte> Memory);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_CEILING_H
