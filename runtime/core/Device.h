/// \file
/// What the runtime asks of the hardware that runs a program.

#ifndef INGOT_RUNTIME_CORE_DEVICE_H
#define INGOT_RUNTIME_CORE_DEVICE_H

#include "runtime/abi/program.pb.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace ingot::runtime {

/// A command list with everything resolved that does not change between runs.
class PreparedList {
public:
  virtual ~PreparedList() = default;

  /// Queues the commands, in order. Allocates nothing.
  virtual void run() = 0;
};

/// Owns one program's arenas, which start as zeros, and its kernels. The host
/// has no pointers into the arenas.
///
/// Calls take effect in the order they are made, but only download() waits for
/// earlier ones to finish. Only prepare() allocates.
class Device {
public:
  virtual ~Device() = default;

  /// The caller may reuse \p Bytes as soon as this returns.
  virtual void upload(abi::Arena Arena, uint64_t Offset,
                      std::span<const std::byte> Bytes) = 0;
  virtual void download(abi::Arena Arena, uint64_t Offset,
                        std::span<std::byte> Bytes) = 0;
  /// Sets every byte of \p Arena.
  virtual void fill(abi::Arena Arena, std::byte Value) = 0;

  /// The result must not outlive the device.
  virtual std::unique_ptr<PreparedList>
  prepare(const abi::CommandList &List) = 0;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CORE_DEVICE_H
