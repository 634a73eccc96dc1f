/// \file
/// What the runtime asks of the hardware that runs a program.

#ifndef INGOT_RUNTIME_ENGINE_CORE_DEVICE_H
#define INGOT_RUNTIME_ENGINE_CORE_DEVICE_H

#include "runtime/abi/program.pb.h"
#include "runtime/support/Interval.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

namespace ingot::runtime {

/// A command list with everything resolved that does not change between runs.
class PreparedList {
public:
  virtual ~PreparedList() = default;

  /// Queues the commands, in order. Allocates nothing after its second call.
  virtual void run() = 0;
};

/// What a Mark command has noted.
struct Moment {
  Instant At = {};
  /// How long the threads that compute have served collectives since the mark
  /// before, outside a Wait.
  Instant::duration Lent = {};
};

/// The speeds that a device was seen to reach, in units a second. 0 is unknown.
struct Ceiling {
  double Flops = 0;
  double Bytes = 0;
  /// Whether the matmuls were of f32, on a device that has faster types.
  bool HasFasterTypes = false;
};

/// What reports and advice need to know of a device.
struct DeviceTraits {
  /// The library that runs its collectives.
  const char *Collectives;
  /// Whether its kernels take the cores that also load the data.
  bool UsesHostCores;
};

/// Owns one program's arenas, which start as zeros, and its kernels.
///
/// Calls take effect in the order they are made. upload() and download() may
/// wait for all earlier ones, so a loop uses stage(), submit() and collect(),
/// which keep the device busy. Only prepare() allocates.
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

  /// \p List need not outlive the call. The result must not
  /// outlive the device.
  virtual std::unique_ptr<PreparedList>
  prepare(const abi::CommandList &List) = 0;

  /// How many batches may be submitted and not yet collected.
  virtual size_t depth() const = 0;
  /// Host memory laid out as the input arena, for the caller to write the next
  /// batch and all controls into. Fewer than depth() batches may be in flight.
  virtual std::span<std::byte> stage() = 0;
  /// Queues a batch: the staged bytes replace the input arena, and \p List
  /// runs.
  virtual void submit(PreparedList &List) = 0;
  /// Waits for the oldest batch in flight, and for no later one. Returns the
  /// report arena as that batch left it, valid until the next call of any kind.
  virtual std::span<const std::byte> collect() = 0;

  /// Fills \p Out with what the marks from \p First on noted when they last
  /// ran. Their batch must have been collected, and none in flight may share
  /// them. Some list without marks must have run before any with them does.
  virtual void readMarks(uint32_t First, std::span<Moment> Out) = 0;
  /// In one batch out of how many a mark after every command costs little. It
  /// is no less than depth().
  virtual unsigned markPeriod() const = 0;
  /// Takes a fraction of a second, and may spoil the temporary arena. No batch
  /// may be in flight.
  virtual Ceiling measureCeiling() = 0;

  virtual DeviceTraits traits() const = 0;
};

using DeviceMaker =
    std::function<std::unique_ptr<Device>(const abi::Program &)>;

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CORE_DEVICE_H
