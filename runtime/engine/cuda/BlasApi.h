/// \file
/// The part of cuBLASLt's interface that the runtime uses; see DriverApi.h.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_BLASAPI_H
#define INGOT_RUNTIME_ENGINE_CUDA_BLASAPI_H

#include "runtime/engine/cuda/DriverApi.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace ingot::runtime::cuda {

using BlasHandle = struct OpaqueBlasHandle *;
using Matmul = struct OpaqueMatmul *;
using Layout = struct OpaqueLayout *;
using Preference = struct OpaquePreference *;

enum class Status : unsigned {
  Success = 0,
  AllocFailed = 3,
  InvalidValue = 7,
  ArchMismatch = 8,
  NotSupported = 15
};
enum class ValueType : unsigned { F32 = 0, F16 = 2, BF16 = 14 };
enum class ComputeType : unsigned { F32 = 68, FastTF32 = 77 };
enum class Operation : unsigned { Plain = 0, Transpose = 1 };
enum class Epilogue : unsigned {
  None = 1,
  Relu = 2,
  Bias = 4,
  ReluBias = 6,
  Gelu = 32,
  GeluBias = 36,
  GeluAux = 160,
  GeluAuxBias = 164,
  GeluGrad = 192,
  SumA = 256,
  SumB = 512
};
enum class MatmulAttribute : unsigned {
  TransposeA = 3,      ///< Operation.
  TransposeB = 4,      ///< Operation.
  Epilogue = 7,        ///< Epilogue.
  BiasPointer = 8,     ///< Address.
  AuxPointer = 11,     ///< Address.
  AuxLeading = 12,     ///< int64_t.
  AuxBatchStride = 13, ///< int64_t.
};
enum class LayoutAttribute : unsigned {
  BatchCount = 5, ///< int32_t.
  BatchStride = 6 ///< int64_t.
};
enum class PreferenceAttribute : unsigned {
  MaxWorkspaceBytes = 1,   ///< uint64_t.
  ReductionSchemeMask = 3, ///< uint32_t, as are all below.
  AlignmentA = 5,
  AlignmentB = 6,
  AlignmentC = 7,
  AlignmentD = 8
};

/// Partial sums are kept in the compute type, and added in a fixed order.
inline constexpr uint32_t ReduceInComputeType = 2;

struct Algorithm {
  std::array<uint64_t, 8> Data;
};

struct Heuristic {
  Algorithm Choice;
  size_t WorkspaceBytes;
  Status State;
  float Waves;
  std::array<int, 4> Reserved;
};

/// X(our name, the name in cublasLt.h, the exported symbol, the type).
// clang-format off
#define INGOT_CUDA_BLAS_FUNCTIONS(X) \
  X(Create, cublasLtCreate, "cublasLtCreate", Status(BlasHandle *)) \
  X(Destroy, cublasLtDestroy, "cublasLtDestroy", Status(BlasHandle)) \
  X(GetStatusName, cublasLtGetStatusName, "cublasLtGetStatusName", const char *(Status)) \
  X(MatmulCreate, cublasLtMatmulDescCreate, "cublasLtMatmulDescCreate", Status(Matmul *, ComputeType, ValueType)) \
  X(MatmulDestroy, cublasLtMatmulDescDestroy, "cublasLtMatmulDescDestroy", Status(Matmul)) \
  X(MatmulSet, cublasLtMatmulDescSetAttribute, "cublasLtMatmulDescSetAttribute", Status(Matmul, MatmulAttribute, const void *, size_t)) \
  X(LayoutCreate, cublasLtMatrixLayoutCreate, "cublasLtMatrixLayoutCreate", Status(Layout *, ValueType, uint64_t, uint64_t, int64_t)) \
  X(LayoutDestroy, cublasLtMatrixLayoutDestroy, "cublasLtMatrixLayoutDestroy", Status(Layout)) \
  X(LayoutSet, cublasLtMatrixLayoutSetAttribute, "cublasLtMatrixLayoutSetAttribute", Status(Layout, LayoutAttribute, const void *, size_t)) \
  X(PreferenceCreate, cublasLtMatmulPreferenceCreate, "cublasLtMatmulPreferenceCreate", Status(Preference *)) \
  X(PreferenceDestroy, cublasLtMatmulPreferenceDestroy, "cublasLtMatmulPreferenceDestroy", Status(Preference)) \
  X(PreferenceSet, cublasLtMatmulPreferenceSetAttribute, "cublasLtMatmulPreferenceSetAttribute", Status(Preference, PreferenceAttribute, const void *, size_t)) \
  X(GetHeuristic, cublasLtMatmulAlgoGetHeuristic, "cublasLtMatmulAlgoGetHeuristic", Status(BlasHandle, Matmul, Layout, Layout, Layout, Layout, Preference, int, Heuristic *, int *)) \
  X(Multiply, cublasLtMatmul, "cublasLtMatmul", Status(BlasHandle, Matmul, const void *, const void *, Layout, const void *, Layout, const void *, const void *, Layout, void *, Layout, const Algorithm *, void *, size_t, Stream))
// clang-format on

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_BLASAPI_H
