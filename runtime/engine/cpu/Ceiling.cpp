#include "runtime/engine/cpu/Ceiling.h"

#include "runtime/engine/cpu/Processor.h"
#include "runtime/support/Interval.h"

#include <array>
#include <cmath>

namespace ingot::runtime {

/// Enough independent sums to hide the latency, yet all in registers.
static constexpr int Chains = 12;
static constexpr int64_t RoundsInGroup = 20'000;
static constexpr int64_t BytesInGroup = 4096;

namespace {

/// Two kernels over vectors of some width.
struct Loops {
  int64_t Lanes;
  abi::CpuKernel Multiply, Touch;
};

} // namespace

template <int Bytes>
[[gnu::always_inline]] static inline void multiply(int64_t Groups) {
  using Vector [[gnu::vector_size(Bytes)]] = float;
  // The volatile hides the values, so that no chain folds or merges.
  volatile float Opaque = 0.5F;
  Vector Factor = Vector{} + Opaque;
  std::array<Vector, Chains> Sums;
  for (Vector &Sum : Sums)
    Sum = Vector{} + Opaque;
  for (int64_t Round = 0; Round < Groups * RoundsInGroup; ++Round)
#pragma GCC unroll 12
    for (Vector &Sum : Sums)
      Sum = Sum * Factor + Factor;
  [[maybe_unused]] volatile Vector Result;
  for (const Vector &Sum : Sums)
    Result = Sum;
}

template <int Bytes>
[[gnu::always_inline]] static inline void touch(void *Memory, int64_t Begin,
                                                int64_t End) {
  using Vector [[gnu::vector_size(Bytes)]] = uint32_t;
  constexpr int64_t InGroup = BytesInGroup / Bytes;
  for (int64_t I = Begin * InGroup; I < End * InGroup; ++I)
    static_cast<Vector *>(Memory)[I] += 1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): Target is an attribute.
#define INGOT_LOOPS(Bytes, Target)                                             \
  Loops {                                                                      \
    Bytes / sizeof(float),                                                     \
        [](void *const *, int64_t Begin, int64_t End, void *)                  \
            Target { multiply<Bytes>(End - Begin); },                          \
        [](void *const *Memory, int64_t Begin, int64_t End, void *)            \
            Target { touch<Bytes>(*Memory, Begin, End); }                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

static Loops widestLoops() {
#ifdef __x86_64__
  FeatureSet Host = hostFeatures();
  if (Host["avx512f"])
    return INGOT_LOOPS(64, __attribute__((target("avx512f"))));
  if (Host["avx2"] && Host["fma"])
    return INGOT_LOOPS(32, __attribute__((target("avx2,fma"))));
#endif
  return INGOT_LOOPS(16, );
}

/// The groups done in a second, at best: other work can only slow a run.
static double bestRate(ThreadPool &Pool, const Launch &Work, int Runs) {
  double Least = INFINITY;
  for (int Run = 0; Run < Runs; ++Run) {
    Instant Start = now();
    Pool.run(Work);
    Least = std::min(Least, toMilliseconds(now() - Start));
  }
  return Least > 0 ? static_cast<double>(Work.Groups) / Least * 1e3 : 0;
}

double measureFlops(ThreadPool &Pool, unsigned Threads) {
  Loops Widest = widestLoops();
  return bestRate(Pool,
                  {.Kernel = Widest.Multiply, .Groups = int64_t{32} * Threads},
                  20) *
         static_cast<double>(2 * Widest.Lanes * Chains * RoundsInGroup);
}

double measureTraffic(ThreadPool &Pool, std::span<std::byte> Memory) {
  void *Start = Memory.data();
  return bestRate(Pool,
                  {.Kernel = widestLoops().Touch,
                   .Arguments = &Start,
                   .Groups = std::ssize(Memory) / BytesInGroup,
                   .Grain = 16},
                  6) *
         2 * BytesInGroup;
}

} // namespace ingot::runtime
