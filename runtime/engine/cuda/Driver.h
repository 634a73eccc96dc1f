/// \file
/// The CUDA driver, and the GPU that a run uses.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_DRIVER_H
#define INGOT_RUNTIME_ENGINE_CUDA_DRIVER_H

#include "runtime/engine/cuda/DriverApi.h"
#include "runtime/support/Library.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::runtime::cuda {

template <typename Handle>
using Resource = Owned<Handle, Result>;

/// An initialized driver. Construction throws, saying what to do, if there is
/// no driver, if it is too old, or if it finds no GPU.
class Driver final : public Library {
public:
  explicit Driver(const std::string &File = "libcuda.so.1");

  /// The newest CUDA that it supports: 12040 for 12.4.
  int version() const { return Version; }
  /// "12.4".
  std::string versionText() const;

  std::string describe(unsigned Code) const override;

  /// 90 for sm_90.
  uint32_t chipOf(int Device) const;
  /// Of each visible GPU. It makes no context.
  std::vector<uint32_t> listChips() const;

  /// It is not ordered with the legacy stream.
  Resource<Stream> makeStream() const;
  /// It keeps no time.
  Resource<Event> makeEvent() const;
  Resource<Event> makeTimedEvent() const;
  /// The GPU must have reached both. Negative if it reached \p End first.
  double millisecondsBetween(Event Start, Event End) const;

  INGOT_CUDA_DRIVER_FUNCTIONS(INGOT_LIBRARY_ENTRY)

private:
  int Version = 0;
};

/// One of the visible GPUs, with its primary context current in this thread.
class Gpu {
public:
  Gpu(const Driver &Cu, int Ordinal);
  Gpu(const Gpu &) = delete;
  Gpu &operator=(const Gpu &) = delete;
  ~Gpu();

  /// 90 for sm_90.
  uint32_t chip() const { return Chip; }
  /// "NVIDIA H100 (sm_90)".
  const std::string &title() const { return Title; }

private:
  const Driver &Cu;
  int Handle = 0;
  uint32_t Chip = 0;
  std::string Title;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_DRIVER_H
