/// \file
/// One matrix product, and those who compute it.

#ifndef INGOT_TOOLS_BENCHMARKS_TIMER_PRODUCT_H
#define INGOT_TOOLS_BENCHMARKS_TIMER_PRODUCT_H

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace ingot::benchmarks {

/// [Batches, M, K] times [Batches, K, N], in f32. A transposed operand's
/// matrices are stored column by column.
struct Dimensions {
  int64_t Batches = 1, M = 1, N = 1, K = 1;
  bool TransposedLhs = false, TransposedRhs = false;

  int64_t lhsSize() const { return Batches * M * K; }
  int64_t rhsSize() const { return Batches * K * N; }
  int64_t resultSize() const { return Batches * M * N; }
};

/// Holds its own operands, which fill() has set with the seeds 0 and 1.
class Product {
public:
  virtual ~Product() = default;
  virtual void run() = 0;
  /// That of the last result.
  virtual uint64_t checksum() = 0;
};

/// Eighths from -1 to 1, whose sums f32 holds exactly in any order.
void fill(std::span<float> Values, uint32_t Seed);
uint64_t computeChecksum(std::span<const float> Values);

struct Contestant {
  std::string Description;
  std::function<std::unique_ptr<Product>(const Dimensions &)> Prepare;
};

/// Compiles a module of one `nn.matmul`, and runs it on the runtime's threads.
Contestant makeIngot(mlir::MLIRContext &Context, const std::string &Cpu,
                     unsigned Threads);

/// The `sgemm` of the oneDNN or OpenBLAS at \p Path, on as many threads as its
/// environment variables give it. The matrices of a batch are shared among
/// \p Callers threads.
Contestant makeLibrary(const std::string &Path, unsigned Callers);

} // namespace ingot::benchmarks

#endif // INGOT_TOOLS_BENCHMARKS_TIMER_PRODUCT_H
