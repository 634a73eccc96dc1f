/// \file
/// The entry points for descriptors. The real library's work without a GPU, so
/// on request each call goes there first.

#include "test/simulator/libraries/blas/Library.h"
#include "test/simulator/libraries/common/Mirror.h"

#include <cstring>

using namespace ingot::sim;

static const Mirror<CUBLAS_STATUS_NOT_INITIALIZED> &realLibrary() {
  static const Mirror<CUBLAS_STATUS_NOT_INITIALIZED> Real(INGOT_REAL_CUBLASLT);
  return Real;
}

namespace {

/// The bytes given for an attribute.
struct Attribute {
  template <typename T>
  void storeIn(T &Member) const {
    checkNotNull(Bytes, "the value");
    if (Size != sizeof(T))
      refuse(CUBLAS_STATUS_INVALID_VALUE, "attribute ", Id, " takes ",
             sizeof(T), " bytes, not ", Size);
    std::memcpy(&Member, Bytes, Size);
  }

  [[noreturn]] void reject() const {
    refuse(CUBLAS_STATUS_INVALID_VALUE, "attribute ", Id,
           " is invalid or not simulated");
  }

  unsigned Id;
  const void *Bytes;
  size_t Size;
};

} // namespace

static void set(Operation &Op, const Attribute &A) {
  switch (A.Id) {
  case CUBLASLT_MATMUL_DESC_TRANSA:
    return A.storeIn(Op.TransposeA);
  case CUBLASLT_MATMUL_DESC_TRANSB:
    return A.storeIn(Op.TransposeB);
  case CUBLASLT_MATMUL_DESC_EPILOGUE:
    return A.storeIn(Op.Epilogue);
  case CUBLASLT_MATMUL_DESC_BIAS_POINTER:
    return A.storeIn(Op.Bias);
  case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE:
    return A.storeIn(Op.BiasBatchStride);
  case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER:
    return A.storeIn(Op.Aux);
  case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD:
    return A.storeIn(Op.AuxLeading);
  case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE:
    return A.storeIn(Op.AuxBatchStride);
  default:
    A.reject();
  }
}

static void set(Layout &L, const Attribute &A) {
  switch (A.Id) {
  case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT:
    return A.storeIn(L.Batch);
  case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET:
    return A.storeIn(L.BatchStride);
  default:
    A.reject();
  }
}

static void set(Preference &P, const Attribute &A) {
  switch (A.Id) {
  case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
    return A.storeIn(P.WorkspaceBytes);
  case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK:
    return A.storeIn(P.Reductions);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES:
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES:
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES:
    return A.storeIn(
        P.Alignments[A.Id - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES]);
  default:
    A.reject();
  }
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *Result,
                                        cublasComputeType_t Compute,
                                        cudaDataType_t Scale) {
  return blasCall(__func__, [&](Library &L) {
    checkNotNull(Result, "the result");
    cublasLtMatmulDesc_t Real = nullptr;
    MIRROR(cublasLtMatmulDescCreate, &Real, Compute, Scale);
    *Result = L.Operations.add({{int32_t(Compute), int32_t(Scale)}, Real});
  });
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t Handle,
                                              cublasLtMatmulDescAttributes_t Id,
                                              const void *Bytes, size_t Size) {
  return blasCall(__func__, [&](Library &L) {
    auto &[Value, Real] = L.Operations[Handle];
    MIRROR(cublasLtMatmulDescSetAttribute, Real, Id, Bytes, Size);
    set(Value, {Id, Bytes, Size});
  });
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t Handle) {
  return blasCall(__func__, [&](Library &L) {
    MIRROR(cublasLtMatmulDescDestroy, L.Operations.take(Handle).Real);
  });
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *Result,
                                          cudaDataType Type, uint64_t Rows,
                                          uint64_t Columns, int64_t Leading) {
  return blasCall(__func__, [&](Library &L) {
    checkNotNull(Result, "the result");
    cublasLtMatrixLayout_t Real = nullptr;
    MIRROR(cublasLtMatrixLayoutCreate, &Real, Type, Rows, Columns, Leading);
    *Result = L.Layouts.add({{Type, Rows, Columns, Leading}, Real});
  });
}

cublasStatus_t
cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t Handle,
                                 cublasLtMatrixLayoutAttribute_t Id,
                                 const void *Bytes, size_t Size) {
  return blasCall(__func__, [&](Library &L) {
    auto &[Value, Real] = L.Layouts[Handle];
    MIRROR(cublasLtMatrixLayoutSetAttribute, Real, Id, Bytes, Size);
    set(Value, {Id, Bytes, Size});
  });
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t Handle) {
  return blasCall(__func__, [&](Library &L) {
    MIRROR(cublasLtMatrixLayoutDestroy, L.Layouts.take(Handle).Real);
  });
}

cublasStatus_t
cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *Result) {
  return blasCall(__func__, [&](Library &L) {
    checkNotNull(Result, "the result");
    cublasLtMatmulPreference_t Real = nullptr;
    MIRROR(cublasLtMatmulPreferenceCreate, &Real);
    *Result = L.Preferences.add({{}, Real});
  });
}

cublasStatus_t
cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t Handle,
                                     cublasLtMatmulPreferenceAttributes_t Id,
                                     const void *Bytes, size_t Size) {
  return blasCall(__func__, [&](Library &L) {
    auto &[Value, Real] = L.Preferences[Handle];
    MIRROR(cublasLtMatmulPreferenceSetAttribute, Real, Id, Bytes, Size);
    set(Value, {Id, Bytes, Size});
  });
}

cublasStatus_t
cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t Handle) {
  return blasCall(__func__, [&](Library &L) {
    MIRROR(cublasLtMatmulPreferenceDestroy, L.Preferences.take(Handle).Real);
  });
}
