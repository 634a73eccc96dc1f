/// \file
/// All that differs between processor architectures.

#ifndef INGOT_RUNTIME_ENGINE_CPU_PROCESSOR_H
#define INGOT_RUNTIME_ENGINE_CPU_PROCESSOR_H

#include "runtime/abi/program.pb.h"

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace ingot::runtime {

/// Whether each extension that a program may name is usable.
using FeatureSet = std::map<std::string, bool, std::less<>>;

/// Counts an extension only if the operating system saves its registers too.
FeatureSet hostFeatures();

/// Throws, naming them, if \p Target needs extensions that \p Host lacks.
void checkFeatures(const abi::CpuTarget &Target, const FeatureSet &Host);

/// What becomes of numbers below the normal range, on which many processors
/// are slow.
enum class Subnormals : uint8_t { Flushed, Kept };

/// While it lives, this thread rounds to nearest and treats subnormals as told,
/// so that a kernel gives the same bits, at the same speed, on any thread.
class KernelFloatMode {
public:
  explicit KernelFloatMode(Subnormals Small = Subnormals::Flushed);
  KernelFloatMode(const KernelFloatMode &) = delete;
  KernelFloatMode &operator=(const KernelFloatMode &) = delete;
  ~KernelFloatMode();

private:
  uint64_t Saved;
};

/// One turn of a spin loop.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_PROCESSOR_H
