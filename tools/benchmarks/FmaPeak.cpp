/// \file
/// Prints the f32 multiply-add throughput of some threads, in GFLOP/s. It is
/// compiled for the processor that runs it.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#if defined(__AVX512F__)
constexpr int Lanes = 16;
#elif defined(__AVX__)
constexpr int Lanes = 8;
#else
constexpr int Lanes = 4;
#endif

using Vector = float __attribute__((vector_size(Lanes * sizeof(float))));

/// Enough independent chains to hide the latency, yet all in registers.
constexpr int Chains = 12;
constexpr long Iterations = 20'000'000;

static void multiplyAndAdd() {
  // The volatile hides the values, so that no chain folds or merges.
  volatile float Opaque = 0.5F;
  Vector Factor = Vector{} + Opaque, Sums[Chains];
  for (Vector &Sum : Sums)
    Sum = Vector{} + Opaque;
  for (long I = 0; I < Iterations; ++I)
#pragma unroll
    for (Vector &Sum : Sums)
      Sum = Sum * Factor + Factor;
  [[maybe_unused]] volatile Vector Result;
  for (Vector Sum : Sums)
    Result = Sum;
}

static double measure(int Threads) {
  auto Start = std::chrono::steady_clock::now();
  std::vector<std::jthread> Workers(Threads);
  for (std::jthread &Worker : Workers)
    Worker = std::jthread(multiplyAndAdd);
  Workers.clear();
  std::chrono::duration<double, std::nano> Time =
      std::chrono::steady_clock::now() - Start;
  return 2.0 * Lanes * Chains * Iterations * Threads / Time.count();
}

int main(int argc, char **argv) {
  int Threads = argc > 1 ? std::stoi(argv[1]) : 1;
  double Best = 0;
  for (int Round = 0; Round < 20; ++Round)
    Best = std::max(Best, measure(Threads));
  std::printf("%.1f\n", Best);
}
