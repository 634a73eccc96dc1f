/// \file
/// A product as oneDNN or OpenBLAS computes it. They are loaded at run time, so
/// that nothing else needs them or their headers.

#include "runtime/engine/cpu/Pages.h"
#include "runtime/engine/cpu/ThreadPool.h"
#include "runtime/support/Cores.h"
#include "runtime/support/Error.h"
#include "tools/benchmarks/timer/Product.h"

#include <dlfcn.h>
#include <sched.h>

#include <filesystem>

namespace ingot::benchmarks {

using Multiply = std::function<void(const Dimensions &, const float *Lhs,
                                    const float *Rhs, float *Result)>;

/// Gives each thread of this process a core of its own, as Ingot's pool does: a
/// scheduler may otherwise leave two on one core for seconds.
static void seatThreads() {
  static const std::vector<int> Cores = runtime::allowedCores();
  size_t Seat = 0;
  for (const auto &Task :
       std::filesystem::directory_iterator("/proc/self/task")) {
    cpu_set_t One;
    CPU_ZERO(&One);
    CPU_SET(Cores.at(Seat++ % Cores.size()), &One);
    sched_setaffinity(std::stoi(Task.path().filename()), sizeof(One), &One);
  }
}

namespace {

/// On huge pages, as Ingot's arenas are.
class Floats {
public:
  explicit Floats(int64_t Count) : Memory(Count * sizeof(float), "a matrix") {}
  std::span<float> values() const {
    return {reinterpret_cast<float *>(Memory.bytes().data()),
            Memory.bytes().size() / sizeof(float)};
  }

private:
  runtime::Pages Memory;
};

class LibraryProduct final : public Product {
public:
  LibraryProduct(Multiply Sgemm, const Dimensions &D, unsigned Callers)
      : Sgemm(std::move(Sgemm)), D(D), Lhs(D.lhsSize()), Rhs(D.rhsSize()),
        Result(D.resultSize()) {
    fill(Lhs.values(), 0);
    fill(Rhs.values(), 1);
    if (Callers > 1) {
      Pool = std::make_unique<runtime::ThreadPool>(Callers, 0);
      return;
    }
    // A library may start its threads only when a product needs them.
    multiply(0, 1);
    seatThreads();
  }

  void run() override {
    if (!Pool)
      return multiply(0, D.Batches);
    void *Self = this;
    Pool->run(
        {.Kernel =
             [](void *const *Arguments, int64_t Begin, int64_t End, void *) {
               static_cast<LibraryProduct *>(*Arguments)->multiply(Begin, End);
             },
         .Arguments = &Self,
         .Groups = D.Batches});
  }

  uint64_t checksum() override { return computeChecksum(Result.values()); }

private:
  void multiply(int64_t Begin, int64_t End) {
    for (int64_t Batch = Begin; Batch < End; ++Batch)
      Sgemm(D, &Lhs.values()[Batch * D.M * D.K],
            &Rhs.values()[Batch * D.K * D.N],
            &Result.values()[Batch * D.M * D.N]);
  }

  Multiply Sgemm;
  Dimensions D;
  Floats Lhs, Rhs, Result;
  std::unique_ptr<runtime::ThreadPool> Pool;
};

struct Library {
  std::string Description;
  Multiply Sgemm;
};

} // namespace

template <typename Signature>
static Signature *find(void *Handle, const char *Name) {
  void *Address = dlsym(Handle, Name);
  if (!Address)
    throw runtime::Error("the library has no '{}'", Name);
  return reinterpret_cast<Signature *>(Address);
}

static Library bindOneDnn(void *Handle) {
  const int *Version = find<const int *()>(Handle, "dnnl_version")();
  auto *Sgemm =
      find<int(char, char, int64_t, int64_t, int64_t, float, const float *,
               int64_t, const float *, int64_t, float, float *, int64_t)>(
          Handle, "dnnl_sgemm");
  return {fmt::format("oneDNN {}.{}.{}", Version[0], Version[1], Version[2]),
          [Sgemm](const Dimensions &D, const float *Lhs, const float *Rhs,
                  float *Result) {
            if (Sgemm(D.TransposedLhs ? 'T' : 'N', D.TransposedRhs ? 'T' : 'N',
                      D.M, D.N, D.K, 1, Lhs, D.TransposedLhs ? D.M : D.K, Rhs,
                      D.TransposedRhs ? D.K : D.N, 0, Result, D.N) != 0)
              throw runtime::Error("dnnl_sgemm failed");
          }};
}

static Library bindOpenBlas(void *Handle) {
  static constexpr int RowMajor = 101, AsStored = 111, Transposed = 112;
  std::string Config = find<char *()>(Handle, "openblas_get_config")();
  auto *Sgemm = find<void(int, int, int, int, int, int, float, const float *,
                          int, const float *, int, float, float *, int)>(
      Handle, "cblas_sgemm");
  // The first two words are the name and the version.
  return {fmt::format("{} with its {} kernels",
                      Config.substr(0, Config.find(' ', Config.find(' ') + 1)),
                      find<char *()>(Handle, "openblas_get_corename")()),
          [Sgemm](const Dimensions &D, const float *Lhs, const float *Rhs,
                  float *Result) {
            auto M = static_cast<int>(D.M), N = static_cast<int>(D.N),
                 K = static_cast<int>(D.K);
            Sgemm(RowMajor, D.TransposedLhs ? Transposed : AsStored,
                  D.TransposedRhs ? Transposed : AsStored, M, N, K, 1, Lhs,
                  D.TransposedLhs ? M : K, Rhs, D.TransposedRhs ? K : N, 0,
                  Result, N);
          }};
}

Contestant makeLibrary(const std::string &Path, unsigned Callers) {
  void *Handle = dlopen(Path.c_str(), RTLD_NOW);
  if (!Handle)
    throw runtime::Error("{}", dlerror());
  Library Bound =
      dlsym(Handle, "dnnl_sgemm") ? bindOneDnn(Handle) : bindOpenBlas(Handle);
  return {Bound.Description,
          [Sgemm = Bound.Sgemm, Callers](const Dimensions &D) {
            return std::make_unique<LibraryProduct>(Sgemm, D, Callers);
          }};
}

} // namespace ingot::benchmarks
