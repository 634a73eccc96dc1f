/// \file
/// The state behind the driver's entry points.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_DRIVER_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_DRIVER_H

#include "test/simulator/libraries/common/Settings.h"
#include "test/simulator/libraries/driver/Streams.h"

#include <map>
#include <memory>
#include <mutex>

namespace ingot::sim {

/// Queued work keeps a module alive, so that running it late can be told.
struct LoadedModule {
  ptx::Module Code;
  bool Unloaded = false;
};

struct Function {
  std::shared_ptr<const LoadedModule> Owner;
  const ptx::Kernel *Kernel;
  /// The most dynamic shared memory that a launch may ask for.
  unsigned MostShared;
};

/// A device's primary context, from the first retain to the last release.
struct Context {
  Context(CUdevice Device, const Settings &Machine, Stats &Counts)
      : Device(Device), Memory(Machine.MemoryBytes),
        Queues(Memory, Machine.Seed, Counts) {}

  CUdevice Device;
  unsigned Retains = 0;
  DeviceMemory Memory;
  PinnedMemory Pinned;
  Streams Queues;
  DriverHandles<CUmodule, std::shared_ptr<LoadedModule>> Modules{"module"};
  DriverHandles<CUfunction, Function> Functions{"function"};
};

class Driver {
public:
  /// Never destroyed, since programs call the driver as they exit.
  static Driver &get();

  /// Reads the settings anew, unless a context is alive.
  void initialize();
  /// Refuses the call unless initialize() has succeeded.
  const Settings &settings() const;
  void checkDevice(CUdevice Device) const;

  CUcontext retain(CUdevice Device);
  void release(CUdevice Device);
  void setCurrent(CUcontext Handle) const;
  static CUcontext currentHandle();
  /// Refuses the call if this thread has no context, or if that has faulted.
  Context &current();

  std::mutex Lock;
  Stats Counts;

private:
  void saveStats() const;

  std::optional<Settings> Machine;
  std::map<CUcontext, Context> Contexts;
  int LastGpu = 0; ///< Whose context was last retained.
};

/// Runs the body of the entry point \p Name. Calls take turns.
template <typename Body>
CUresult driverCall(const char *Name, Body Run) {
  Driver &D = Driver::get();
  std::scoped_lock Guard(D.Lock);
  return statusOf<CUresult>(Name, [&] { Run(D); });
}

template <typename Body>
CUresult contextCall(const char *Name, Body Run) {
  return driverCall(Name, [&](Driver &D) { Run(D.current()); });
}

/// What a pointer that the caller must supply points to.
template <typename T>
T &required(T *Pointer) {
  if (!Pointer)
    refuse(CUDA_ERROR_INVALID_VALUE, "a required pointer is null");
  return *Pointer;
}

inline void checkFlags(uint64_t Flags, uint64_t Simulated) {
  if (Flags & ~Simulated)
    refuse(CUDA_ERROR_INVALID_VALUE, "the flags ", Hex{Flags},
           " are invalid or not simulated");
}

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_DRIVER_H
