#include "test/simulator/libraries/blas/Product.h"

#include "test/simulator/libraries/common/Buffer.h"
#include "test/simulator/libraries/common/Floats.h"
#include "test/simulator/libraries/common/Refusal.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace ingot::sim {
namespace {

/// One matrix of a batch in device memory. It is accessed column by column, so
/// that what lies between the columns counts as untouched.
class Matrix {
public:
  Matrix(DeviceView &Memory, const char *Name, const Layout &L, uint64_t Base,
         int32_t Index)
      : Memory(Memory), Name(Name), L(L),
        Start(Base + Index * L.BatchStride * L.elementBytes()) {}

  /// Packed and column-major.
  std::vector<float> load(bool Transpose = false) const {
    std::vector<float> Values(L.Rows * L.Columns);
    uint64_t Down = Transpose ? L.Columns : 1, Across = Transpose ? 1 : L.Rows;
    forEachColumn([&]<typename T>(T, uint64_t Column, uint64_t Address) {
      const auto *From = reinterpret_cast<const T *>(
          Memory.read(Address, L.Rows * sizeof(T), Name));
      for (uint64_t Row = 0; Row < L.Rows; ++Row)
        Values[Column * Across + Row * Down] = static_cast<float>(From[Row]);
    });
    return Values;
  }

  void store(const std::vector<float> &Values) const {
    forEachColumn([&]<typename T>(T, uint64_t Column, uint64_t Address) {
      auto *To = reinterpret_cast<T *>(
          Memory.write(Address, L.Rows * sizeof(T), Name));
      for (uint64_t Row = 0; Row < L.Rows; ++Row)
        To[Row] = static_cast<T>(Values[Column * L.Rows + Row]);
    });
  }

private:
  template <typename Visitor>
  void forEachColumn(Visitor Visit) const {
    for (uint64_t Column = 0; Column < L.Columns; ++Column) {
      uint64_t Address = Start + Column * L.Leading * L.elementBytes();
      if (L.Type == CUDA_R_32F)
        Visit(0.0F, Column, Address);
      else if (L.Type == CUDA_R_16F)
        Visit(_Float16{}, Column, Address);
      else
        Visit(BFloat(0), Column, Address);
    }
  }

  DeviceView &Memory;
  const char *Name;
  Layout L;
  uint64_t Start;
};

} // namespace

static std::vector<float> multiply(const std::vector<float> &A,
                                   const std::vector<float> &B, uint64_t M,
                                   uint64_t N, uint64_t K) {
  std::vector<float> Sums(M * N);
  for (uint64_t Column = 0; Column < N; ++Column) {
    float *__restrict To = &Sums[Column * M];
    for (uint64_t Depth = 0; Depth < K; ++Depth) {
      const float *From = &A[Depth * M];
      float Factor = B[Column * K + Depth];
      for (uint64_t Row = 0; Row < M; ++Row)
        To[Row] += From[Row] * Factor;
    }
  }
  return Sums;
}

static constexpr double GeluSlope =
    std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
static constexpr double GeluCubic = 0.044715;

/// The real one takes `tanh.approx`, which may err by 2^-11 of its result.
static double tanhOfGelu(double X) {
  return static_cast<_Float16>(
      std::tanh(GeluSlope * (X + GeluCubic * X * X * X)));
}

static float gelu(double X) {
  return static_cast<float>(0.5 * X * (1 + tanhOfGelu(X)));
}

static float timesGeluSlope(double Gradient, double X) {
  double Tanh = tanhOfGelu(X), Inner = GeluSlope * (1 + 3 * GeluCubic * X * X);
  return static_cast<float>(Gradient * 0.5 *
                            (1 + Tanh + X * (1 - Tanh * Tanh) * Inner));
}

static void runOne(const Product &Call, DeviceView &Memory, int32_t Index) {
  const Problem &P = Call.Shape;
  auto At = [&](const char *Name, const Layout &L, uint64_t Base) {
    return Matrix(Memory, Name, L, Base, Index);
  };
  std::vector<float> A =
      At("A", P.A, Call.A).load(P.Op.TransposeA == CUBLAS_OP_T);
  std::vector<float> B =
      At("B", P.B, Call.B).load(P.Op.TransposeB == CUBLAS_OP_T);
  if (P.Op.Compute == CUBLAS_COMPUTE_32F_FAST_TF32) {
    roundToTF32(A);
    roundToTF32(B);
  }
  std::vector<float> D = multiply(A, B, P.D.Rows, P.D.Columns, P.depth());
  for (float &X : D)
    X *= Call.Alpha;
  if (P.Op.sumsOperand()) {
    std::vector<float> Ones(P.depth(), 1);
    At("the bias", P.bias(), P.Op.Bias)
        .store(P.Op.has(CUBLASLT_EPILOGUE_BGRADA)
                   ? multiply(A, Ones, P.D.Rows, 1, P.depth())
                   : multiply(Ones, B, 1, P.D.Columns, P.depth()));
  }

  if (Call.Beta != 0) {
    std::vector<float> C = At("C", P.C, Call.C).load();
    for (size_t I = 0; I < D.size(); ++I)
      D[I] += Call.Beta * C[I];
  }
  if (P.Op.has(CUBLASLT_EPILOGUE_BIAS)) {
    std::vector<float> Bias = At("the bias", P.bias(), P.Op.Bias).load();
    for (size_t I = 0; I < D.size(); ++I)
      D[I] += Bias[I % Bias.size()];
  }
  if (P.Op.has(CUBLASLT_EPILOGUE_GELU_AUX))
    At("aux", P.aux(), P.Op.Aux).store(D);
  if (P.Op.has(CUBLASLT_EPILOGUE_GELU))
    std::transform(D.begin(), D.end(), D.begin(), gelu);
  if (P.Op.has(CUBLASLT_EPILOGUE_DGELU))
    std::ranges::transform(D, At("aux", P.aux(), P.Op.Aux).load(), D.begin(),
                           timesGeluSlope);
  if (P.Op.has(CUBLASLT_EPILOGUE_RELU))
    for (float &X : D)
      X = std::max(X, 0.0F);
  At("D", P.D, Call.D).store(D);
}

void Product::run(DeviceView &Memory) const {
  if (WorkspaceBytes != 0)
    Memory.clobber(Workspace, WorkspaceBytes, "the workspace");
  for (int32_t Index = 0; Index < Shape.D.Batch; ++Index)
    runOne(*this, Memory, Index);
}

void Product::checkAliasing() const {
  std::vector<Buffer> All = {{"A", A, Shape.A.extentBytes(), false},
                             {"B", B, Shape.B.extentBytes(), false},
                             {"D", D, Shape.D.extentBytes(), true}};
  if (C == D && Shape.C != Shape.D)
    refuse(CUBLAS_STATUS_INVALID_VALUE, "C is D, but their layouts differ");
  if (Beta != 0 && C != D)
    All.push_back({"C", C, Shape.C.extentBytes(), false});
  if (Shape.Op.usesBias())
    All.push_back({"the bias", Shape.Op.Bias, Shape.bias().extentBytes(),
                   Shape.Op.sumsOperand()});
  if (Shape.Op.usesAux())
    All.push_back({"aux", Shape.Op.Aux, Shape.aux().extentBytes(),
                   Shape.Op.has(CUBLASLT_EPILOGUE_GELU_AUX)});
  if (WorkspaceBytes != 0)
    All.push_back({"the workspace", Workspace, WorkspaceBytes, true});

  checkApart(All, CUBLAS_STATUS_INVALID_VALUE);
}

} // namespace ingot::sim
