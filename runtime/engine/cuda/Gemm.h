/// \file
/// A Gemm command as calls to cuBLASLt.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_GEMM_H
#define INGOT_RUNTIME_ENGINE_CUDA_GEMM_H

#include "runtime/abi/program.pb.h"
#include "runtime/engine/cuda/Blas.h"
#include "runtime/engine/cuda/LibraryCall.h"
#include "runtime/support/DataType.h"

namespace ingot::runtime::cuda {

/// One call. The library is column-major, and a row-major matrix read that way
/// is its own transpose. So it is asked for D = A * B + C with A = rhs and
/// B = lhs.
class MatmulCall {
public:
  /// For \p Count matrices of the batch, from \p First on.
  MatmulCall(const Blas &Lt, const Memory &Arenas, const abi::Gemm &Gemm,
             int64_t First, int64_t Count, bool WithEpilogue);

  /// Takes the algorithms in the order of the library's heuristic. False if it
  /// refuses them all.
  bool enqueue(Stream Queue);

private:
  struct Operand {
    Address Start;
    BlasResource<Layout> Shape;
    /// Divides the address of every column, in bytes.
    uint32_t Alignment;
  };

  /// \p Source holds \p Rows x \p Columns matrices of \p Type.
  Operand describe(const Memory &Arenas, DataType Type,
                   const abi::Matrix &Source, int64_t Rows,
                   int64_t Columns) const;
  /// False if the epilogue's operands break the library's rules.
  bool addEpilogue(const Memory &Arenas, const abi::Gemm &Gemm);
  void rankAlgorithms();

  const Blas &Lt;
  int64_t First, Count;
  Operand A, B, C, D;
  float Beta;
  Region Workspace;
  BlasResource<Matmul> Description;
  /// The best is last.
  std::vector<Algorithm> Ranked;
};

/// It tries the library with the epilogue, and then without.
class GemmCall {
public:
  GemmCall(const Blas &Lt, const Memory &Arenas, const abi::Command &Command);

  Taken enqueue(Stream Queue);
  void noteRefusal() const;

private:
  void prepare(Taken Next);

  const Blas &Lt;
  const Memory &Arenas;
  abi::Gemm Gemm;
  std::string Location;
  Taken Way = Taken::Nothing;
  std::vector<MatmulCall> Calls;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_GEMM_H
