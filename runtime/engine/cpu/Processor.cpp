#include "runtime/engine/cpu/Processor.h"

#include "runtime/support/Error.h"

#include <fmt/format.h>

#include <vector>

#ifdef __x86_64__
#include <cpuid.h>
#elif !defined(__aarch64__)
#error "The runtime supports x86-64 and AArch64."
#endif

namespace ingot::runtime {

#ifdef __x86_64__

/// MXCSR: all exceptions masked; flush to zero, and denormals are zero.
static constexpr uint64_t KernelMode = 0x1f80, Flushing = 0x8000 | 0x0040;
static uint64_t getFloatMode() { return __builtin_ia32_stmxcsr(); }
static void setFloatMode(uint64_t Mode) { __builtin_ia32_ldmxcsr(Mode); }

/// Not every compiler's __builtin_cpu_supports knows this one.
static bool hasF16c() {
  unsigned Eax = 0;
  unsigned Ebx = 0;
  unsigned Ecx = 0;
  unsigned Edx = 0;
  return __get_cpuid(1, &Eax, &Ebx, &Ecx, &Edx) != 0 && (Ecx & bit_F16C) != 0;
}

FeatureSet hostFeatures() {
  // The builtin consults XCR0 for the extensions that have their own registers.
  bool Avx = __builtin_cpu_supports("avx");
  return {{"sse3", __builtin_cpu_supports("sse3")},
          {"ssse3", __builtin_cpu_supports("ssse3")},
          {"sse4.1", __builtin_cpu_supports("sse4.1")},
          {"sse4.2", __builtin_cpu_supports("sse4.2")},
          {"popcnt", __builtin_cpu_supports("popcnt")},
          {"avx", Avx},
          {"avx2", __builtin_cpu_supports("avx2")},
          {"fma", __builtin_cpu_supports("fma")},
          {"f16c", Avx && hasF16c()},
          {"bmi", __builtin_cpu_supports("bmi")},
          {"bmi2", __builtin_cpu_supports("bmi2")},
          {"avx512f", __builtin_cpu_supports("avx512f")},
          {"avx512vl", __builtin_cpu_supports("avx512vl")},
          {"avx512bw", __builtin_cpu_supports("avx512bw")},
          {"avx512dq", __builtin_cpu_supports("avx512dq")}};
}

#else

/// FPCR: no traps; flush to zero.
static constexpr uint64_t KernelMode = 0, Flushing = 1 << 24;

static uint64_t getFloatMode() {
  uint64_t Mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(Mode));
  return Mode;
}

static void setFloatMode(uint64_t Mode) {
  asm volatile("msr fpcr, %0" : : "r"(Mode));
}

FeatureSet hostFeatures() { return {{"neon", true}}; }

#endif

void checkFeatures(const abi::CpuTarget &Target, const FeatureSet &Host) {
  std::vector<std::string> Missing;
  for (const std::string &Name : Target.features()) {
    auto Feature = Host.find(Name);
    if (Feature == Host.end())
      Missing.push_back(Name + " (unknown here)");
    else if (!Feature->second)
      Missing.push_back(Name);
  }
  if (!Missing.empty())
    throw Error("this executable uses instructions that this processor lacks: "
                "{}; rebuild the model on this machine with `ingot build`",
                fmt::join(Missing, ", "));
}

KernelFloatMode::KernelFloatMode(Subnormals Small) : Saved(getFloatMode()) {
  setFloatMode(KernelMode | (Small == Subnormals::Flushed ? Flushing : 0));
}

KernelFloatMode::~KernelFloatMode() { setFloatMode(Saved); }

} // namespace ingot::runtime
