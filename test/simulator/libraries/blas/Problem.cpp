#include "test/simulator/libraries/blas/Problem.h"

#include "test/simulator/libraries/common/Refusal.h"

#include <bit>

namespace ingot::sim {

constexpr cublasStatus_t Invalid = CUBLAS_STATUS_INVALID_VALUE;
constexpr cublasStatus_t Unsupported = CUBLAS_STATUS_NOT_SUPPORTED;

uint64_t Layout::extentBytes() const {
  return ((Batch - 1) * BatchStride + (Columns - 1) * Leading + Rows) *
         elementBytes();
}

uint64_t Layout::alignmentAt(uint64_t Address) const {
  uint64_t Steps = (Columns > 1 ? Leading : 0) | (Batch > 1 ? BatchStride : 0);
  return uint64_t(1) << std::countr_zero(Address | Steps * elementBytes() |
                                         256);
}

const char *epilogueName(uint32_t Epilogue) {
  // clang-format off
  switch (Epilogue) {
  case CUBLASLT_EPILOGUE_DEFAULT:       return "DEFAULT";
  case CUBLASLT_EPILOGUE_BIAS:          return "BIAS";
  case CUBLASLT_EPILOGUE_RELU:          return "RELU";
  case CUBLASLT_EPILOGUE_RELU_BIAS:     return "RELU_BIAS";
  case CUBLASLT_EPILOGUE_GELU:          return "GELU";
  case CUBLASLT_EPILOGUE_GELU_BIAS:     return "GELU_BIAS";
  case CUBLASLT_EPILOGUE_GELU_AUX:      return "GELU_AUX";
  case CUBLASLT_EPILOGUE_GELU_AUX_BIAS: return "GELU_AUX_BIAS";
  case CUBLASLT_EPILOGUE_DGELU:         return "DGELU";
  case CUBLASLT_EPILOGUE_BGRADA:        return "BGRADA";
  case CUBLASLT_EPILOGUE_BGRADB:        return "BGRADB";
  default:                              return nullptr;
  }
  // clang-format on
}

static void checkLayout(const Layout &L, const char *Name, int32_t Batch) {
  if (L.Type != CUDA_R_32F && L.Type != CUDA_R_16F && L.Type != CUDA_R_16BF)
    refuse(Unsupported, "type ", L.Type, " of ", Name, " is not simulated");
  if (L.Rows == 0 || L.Columns == 0 || L.Rows > INT32_MAX ||
      L.Columns > INT32_MAX)
    refuse(Invalid, Name, " cannot be ", L.Rows, " by ", L.Columns);
  if (L.Leading < int64_t(L.Rows) || L.Leading > INT32_MAX)
    refuse(Invalid, "the leading dimension of ", Name, " is ", L.Leading,
           ", but it has ", L.Rows, " rows");
  if (L.Batch < 1 || L.Batch != Batch)
    refuse(Invalid, "the batch count of ", Name, " is ", L.Batch,
           ", and that of D is ", Batch);
  if (L.BatchStride < 0 || L.BatchStride > INT64_MAX / 8 / Batch)
    refuse(Invalid, "the batch stride of ", Name, " is ", L.BatchStride);
}

/// The matrices of a batch may follow one another, or lie side by side.
static void checkDisjoint(const Layout &L, const char *Name) {
  uint64_t Stride = L.BatchStride, Leading = L.Leading;
  bool Follow = Stride >= (L.Columns - 1) * Leading + L.Rows;
  bool SideBySide =
      Stride >= L.Rows && (L.Batch - 1) * Stride + L.Rows <= Leading;
  if (L.Batch > 1 && !Follow && !SideBySide)
    refuse(Invalid, "the matrices of ", Name, " overlap at batch stride ",
           Stride);
}

static void checkTypes(const Problem &P) {
  bool IsTF32 = P.Op.Compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  if ((P.Op.Compute != CUBLAS_COMPUTE_32F && !IsTF32) ||
      P.Op.Scale != CUDA_R_32F)
    refuse(Unsupported, "only COMPUTE_32F and COMPUTE_32F_FAST_TF32 with f32 "
                        "scales are simulated");
  if (IsTF32 && P.A.Type != CUDA_R_32F)
    refuse(Unsupported, "COMPUTE_32F_FAST_TF32 needs f32 operands");
  if (P.A.Type != P.B.Type || P.C.Type != P.D.Type ||
      (P.D.Type != P.A.Type && P.D.Type != CUDA_R_32F))
    refuse(Unsupported, "A and B must share a type, and C and D must both "
                        "have that type or f32");
}

static void checkShapes(const Problem &P) {
  auto Shape = [](const Layout &L, int32_t Transpose) {
    if (Transpose != CUBLAS_OP_N && Transpose != CUBLAS_OP_T)
      refuse(Invalid, "operation ", Transpose, " is neither OP_N nor OP_T");
    return Transpose == CUBLAS_OP_N ? std::pair(L.Rows, L.Columns)
                                    : std::pair(L.Columns, L.Rows);
  };
  auto [M, K] = Shape(P.A, P.Op.TransposeA);
  auto [Depth, N] = Shape(P.B, P.Op.TransposeB);
  if (K != Depth || P.C.Rows != M || P.C.Columns != N || P.D.Rows != M ||
      P.D.Columns != N)
    refuse(Invalid, "the shapes disagree: op(A) is ", M, "x", K, ", op(B) ",
           Depth, "x", N, ", C ", P.C.Rows, "x", P.C.Columns, " and D ",
           P.D.Rows, "x", P.D.Columns);
}

static void checkEpilogue(const Problem &P) {
  if (!epilogueName(P.Op.Epilogue))
    refuse(Invalid, "epilogue ", P.Op.Epilogue, " is invalid or not simulated");
  if (P.Op.usesBias()) {
    if (!P.Op.Bias)
      refuse(Invalid, "the bias pointer is not set");
    checkLayout(P.bias(), "the bias", P.D.Batch);
  }
  if (P.Op.usesAux()) {
    if (!P.Op.Aux)
      refuse(Invalid, "the aux pointer is not set");
    checkLayout(P.aux(), "aux", P.D.Batch);
    checkDisjoint(P.aux(), "aux");
    if (P.Op.AuxLeading % 8 != 0 || P.Op.AuxBatchStride % 8 != 0)
      refuse(Invalid, "the leading dimension and batch stride of aux must be "
                      "multiples of 8");
  }
}

void Problem::check() const {
  checkLayout(D, "D", D.Batch);
  checkLayout(A, "A", D.Batch);
  checkLayout(B, "B", D.Batch);
  checkLayout(C, "C", D.Batch);
  checkDisjoint(D, "D");
  checkTypes(*this);
  checkShapes(*this);
  checkEpilogue(*this);
}

} // namespace ingot::sim
