/// \file
/// What cuBLASLt's descriptors say, and the rules that they must keep.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_PROBLEM_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_PROBLEM_H

#include <cublasLt.h>

#include <array>
#include <cstdint>

namespace ingot::sim {

/// Each member has the type of its attribute, here and in the next two.
struct Layout {
  uint32_t Type;
  uint64_t Rows, Columns;
  int64_t Leading;
  int32_t Batch = 1;
  int64_t BatchStride = 0;

  uint64_t elementBytes() const { return Type == CUDA_R_32F ? 4 : 2; }
  /// From the first element to the end of the last.
  uint64_t extentBytes() const;
  /// The alignment of every column, given that of the first.
  uint64_t alignmentAt(uint64_t Address) const;

  bool operator==(const Layout &) const = default;
};

struct Operation {
  int32_t Compute, Scale;
  int32_t TransposeA = CUBLAS_OP_N, TransposeB = CUBLAS_OP_N;
  uint32_t Epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  uint64_t Bias = 0;
  int64_t BiasBatchStride = 0;
  uint64_t Aux = 0;
  int64_t AuxLeading = 0, AuxBatchStride = 0;

  bool has(cublasLtEpilogue_t Part) const {
    return (Epilogue & Part) == uint32_t(Part);
  }

  bool sumsOperand() const {
    return has(CUBLASLT_EPILOGUE_BGRADA) || has(CUBLASLT_EPILOGUE_BGRADB);
  }
  /// An operand's sums go where a bias would be.
  bool usesBias() const { return has(CUBLASLT_EPILOGUE_BIAS) || sumsOperand(); }
  bool usesAux() const {
    return has(CUBLASLT_EPILOGUE_GELU_AUX) || has(CUBLASLT_EPILOGUE_DGELU);
  }

  bool operator==(const Operation &) const = default;
};

struct Preference {
  uint64_t WorkspaceBytes = 0;
  uint32_t Reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::array<uint32_t, 4> Alignments = {256, 256, 256, 256}; ///< Of A to D.
};

/// D = epilogue(alpha * op(A) * op(B) + beta * C), all column-major.
struct Problem {
  Operation Op;
  Layout A, B, C, D;

  /// Throws a Refusal unless the descriptors are valid and agree.
  void check() const;

  uint64_t depth() const {
    return Op.TransposeA == CUBLAS_OP_N ? A.Columns : A.Rows;
  }
  Layout bias() const {
    uint64_t Length = Op.has(CUBLASLT_EPILOGUE_BGRADB) ? D.Columns : D.Rows;
    return {D.Type, Length, 1, int64_t(Length), D.Batch, Op.BiasBatchStride};
  }
  Layout aux() const {
    return {D.Type,        D.Rows,  D.Columns,
            Op.AuxLeading, D.Batch, Op.AuxBatchStride};
  }

  bool operator==(const Problem &) const = default;
};

/// "RELU_BIAS", say. Null for an epilogue that is not simulated.
const char *epilogueName(uint32_t Epilogue);

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_PROBLEM_H
