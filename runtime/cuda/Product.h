/// \file
/// A Gemm command as a call to cuBLASLt.

#ifndef INGOT_RUNTIME_CUDA_PRODUCT_H
#define INGOT_RUNTIME_CUDA_PRODUCT_H

#include "runtime/abi/program.pb.h"
#include "runtime/cuda/Blas.h"
#include "runtime/cuda/Memory.h"
#include "runtime/support/DataType.h"

namespace ingot::runtime::cuda {

/// The library is column-major, and a row-major matrix read that way is its own
/// transpose. So it is asked for D = A * B + C with A = rhs and B = lhs.
class Product {
public:
  /// Makes the descriptors and takes the algorithm that the library's heuristic
  /// ranks first. Throws if there is none even without the epilogue.
  Product(const Blas &Lt, const Memory &Arenas, const abi::Command &Command);

  /// Whether the bias and the activation are left to the command's fallback.
  bool needsFallback() const { return NeedsFallback; }

  void enqueue(Stream Queue) const;

private:
  struct Operand {
    Address Start;
    BlasResource<Layout> Shape;
    /// Divides the address of every column, in bytes.
    uint32_t Alignment;
  };

  /// Describes the operands only.
  Product(const Blas &Lt, const Memory &Arenas, const abi::Gemm &Gemm);

  /// \p Source holds \p Rows x \p Columns matrices of \p Type.
  Operand describe(const Memory &Arenas, const abi::Gemm &Gemm, DataType Type,
                   const abi::Matrix &Source, int64_t Rows,
                   int64_t Columns) const;
  void describeOperation(const abi::Gemm &Gemm);
  /// False if the epilogue's operands break the library's layout rules.
  bool addEpilogue(const Memory &Arenas, const abi::Gemm &Gemm);
  /// False if the library has none.
  bool chooseAlgorithm();

  const Blas &Lt;
  Operand A, B, C, D;
  float Beta;
  Region Workspace;
  BlasResource<Matmul> Description;
  Algorithm Choice{};
  bool NeedsFallback = false;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_CUDA_PRODUCT_H
