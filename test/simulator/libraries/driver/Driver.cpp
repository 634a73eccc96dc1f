#include "test/simulator/libraries/driver/Driver.h"

#include <bit>
#include <cstdlib>

namespace ingot::sim {

static thread_local CUcontext Current = nullptr;

/// A primary context keeps its handle when it is released and retained again.
static CUcontext handleOf(CUdevice Device) {
  return std::bit_cast<CUcontext>(uintptr_t(0xc0000000) + Device);
}

Driver &Driver::get() {
  static Driver *const Instance = [] {
    std::atexit([] { get().saveStats(); });
    return new Driver;
  }();
  return *Instance;
}

void Driver::saveStats() const {
  if (!Machine || Machine->StatsFile.empty())
    return;
  std::string Path = Machine->StatsFile;
  if (size_t Mark = Path.find("%d"); Mark != std::string::npos)
    Path.replace(Mark, 2, std::to_string(LastGpu));
  Counts.save(Path);
}

void Driver::initialize() {
  if (Contexts.empty())
    Machine = Settings::fromEnvironment();
  Counts.CountsBytes = !Machine->StatsFile.empty();
  if (Machine->Visible.empty())
    refuse(CUDA_ERROR_NO_DEVICE);
}

const Settings &Driver::settings() const {
  if (!Machine || Machine->Visible.empty())
    refuse(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
  return *Machine;
}

void Driver::checkDevice(CUdevice Device) const {
  if (Device >= std::ssize(settings().Visible) || Device < 0)
    refuse(CUDA_ERROR_INVALID_DEVICE);
}

CUcontext Driver::retain(CUdevice Device) {
  checkDevice(Device);
  CUcontext Handle = handleOf(Device);
  ++Contexts.try_emplace(Handle, Device, *Machine, Counts)
        .first->second.Retains;
  LastGpu = Machine->Visible[Device];
  return Handle;
}

void Driver::release(CUdevice Device) {
  checkDevice(Device);
  auto Found = Contexts.find(handleOf(Device));
  if (Found == Contexts.end())
    refuse(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
  if (--Found->second.Retains != 0)
    return;
  auto Last = Contexts.extract(Found);
  // Work that nothing has waited for may still hold a fault.
  if (Streams &Queues = Last.mapped().Queues; !Queues.failure())
    Queues.drain();
}

void Driver::setCurrent(CUcontext Handle) const {
  settings();
  if (Handle && !Contexts.contains(Handle))
    refuse(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
  Current = Handle;
}

CUcontext Driver::currentHandle() { return Current; }

Context &Driver::current() {
  settings();
  if (!Current)
    refuse(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
  auto Found = Contexts.find(Current);
  if (Found == Contexts.end())
    refuse(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been released");
  if (CUresult Failure = Found->second.Queues.failure())
    refuse(Failure);
  return Found->second;
}

} // namespace ingot::sim
