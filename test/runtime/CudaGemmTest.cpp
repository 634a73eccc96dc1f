#include "runtime/engine/core/Program.h"
#include "test/runtime/Simulated.h"

#include <cmath>
#include <numbers>
#include <random>

using testing::FloatNear;
using testing::Pointwise;

namespace ingot::runtime::test {
namespace {

struct Case {
  abi::ElementType Type = abi::F32;
  int64_t Batch = 1, M = 3, N = 8, K = 5;
  bool TransposeLhs = false, TransposeRhs = false;
  bool RepeatRhs = false;
  /// Unused elements after each of the operands' lines and matrices.
  int64_t Gap = 0;
  /// How many elements each slice starts past a multiple of 256 bytes.
  int64_t Shift = 0;
  bool Addend = false, Bias = false, Preactivation = false;
  abi::Activation Activation = abi::ACTIVATION_NONE;
};

/// A program whose train list is one matmul, of operands that every type holds
/// and multiplies exactly.
class OneMatmul {
public:
  explicit OneMatmul(const Case &Shape) : Shape(Shape) {
    Program.mutable_train()->add_commands()->set_location("toy.ingot:4:7");
    abi::Gemm &Gemm = gemm();
    Gemm.set_type(Shape.Type);
    Gemm.set_batch(Shape.Batch);
    Gemm.set_m(Shape.M);
    Gemm.set_n(Shape.N);
    Gemm.set_k(Shape.K);
    *Gemm.mutable_lhs() = matrix("lhs", Shape.M, Shape.K, Shape.TransposeLhs);
    *Gemm.mutable_rhs() = matrix("rhs", Shape.K, Shape.N, Shape.TransposeRhs);
    if (Shape.RepeatRhs)
      Gemm.mutable_rhs()->set_batch_stride(0);
    int64_t Size = Shape.Batch * Shape.M * Shape.N;
    *Gemm.mutable_result() = add("result", Size);
    *Gemm.mutable_workspace() = add("workspace", 1024);
    if (Shape.Addend)
      *Gemm.mutable_addend() = add("addend", Size);
    if (Shape.Bias || Shape.Activation != abi::ACTIVATION_NONE)
      addEpilogue(Size);
    *Gemm.mutable_substitute() = launchOfNothing(Program);
  }

  abi::Gemm &gemm() {
    return *Program.mutable_train()->mutable_commands(0)->mutable_gemm();
  }

  /// Runs it directly and then as a graph, each time on new values.
  void check() {
    Executor Exec = onCuda(Program);
    for (int Run = 0; Run < 2; ++Run) {
      randomize(Exec);
      Exec.run(Program.train());
      std::vector<float> Expected = preactivation();
      if (Shape.Preactivation)
        EXPECT_EQ(read(Exec, "preactivation"), Expected);
      // The library's tanh errs by 2^-11, and GELU multiplies that by x / 2.
      float Bound = 1e-5;
      for (float Value : Expected)
        if (Shape.Activation == abi::ACTIVATION_GELU)
          Bound = std::max(Bound, std::abs(Value) * 0x1p-12F);
      for (float &Value : Expected)
        Value = activate(Value);
      EXPECT_THAT(read(Exec, "result"), Pointwise(FloatNear(Bound), Expected));
    }
  }

  abi::Program Program = cudaProgram();

private:
  abi::Slice add(const char *Name, int64_t Elements) {
    Program.set_arena_bytes(abi::PERSISTENT,
                            (arenaBytes(Program, abi::PERSISTENT) / 256 + 1) *
                                    256 +
                                Shape.Shift * sizeOf(typeOf(gemm())));
    return addTensor(Program, Name, abi::ROLE_STATE, Shape.Type, {Elements})
        .slice();
  }

  abi::Matrix matrix(const char *Name, int64_t Rows, int64_t Columns,
                     bool Transposed) {
    abi::Matrix Result;
    Result.set_transposed(Transposed);
    Result.set_leading((Transposed ? Rows : Columns) + Shape.Gap);
    Result.set_batch_stride(Result.leading() * (Transposed ? Columns : Rows) +
                            Shape.Gap);
    *Result.mutable_slice() = add(Name, Shape.Batch * Result.batch_stride());
    return Result;
  }

  void addEpilogue(int64_t Size) {
    abi::Slice Bias = add(Shape.Bias ? "bias" : "zeros", Shape.N);
    abi::Slice Saved = add("preactivation", Size);
    abi::Slice Kind =
        addTensor(Program, "kind", abi::ROLE_CONTROL, abi::I32).slice();
    abi::Gemm &Gemm = gemm();
    Gemm.set_activation(Shape.Activation);
    if (Shape.Bias)
      *Gemm.mutable_bias() = Bias;
    if (Shape.Preactivation)
      *Gemm.mutable_preactivation() = Saved;
    *Gemm.mutable_fallback() =
        launchOf(Program, "finish", Shape.Batch * Shape.M, Shape.N,
                 {Gemm.result(), Bias, Saved, Kind});
  }

  void randomize(Executor &Exec) {
    for (const abi::Tensor &Tensor : Program.tensors()) {
      if (Tensor.name() == "kind")
        Exec.set<int32_t>(Tensor, Shape.Activation);
      if (Tensor.name() == "kind" || Tensor.name() == "zeros")
        continue;
      std::vector<float> &Floats = Values[Tensor.name()];
      Floats.resize(Tensor.shape(0));
      for (float &Value : Floats)
        Value = static_cast<float>(Random() % 7) / 2 - 1.5F;
      std::vector<std::byte> Bytes(Tensor.slice().bytes());
      convert(DataType::F32, std::as_bytes(std::span(Floats)).data(),
              typeOf(Tensor), Bytes.data(), Floats.size());
      Exec.write(Tensor, Bytes);
    }
  }

  static std::vector<float> read(Executor &Exec, const char *Name) {
    const abi::Tensor &Tensor = Exec.tensor(abi::ROLE_STATE, Name);
    std::vector<std::byte> Bytes(Tensor.slice().bytes());
    Exec.read(Tensor, Bytes);
    std::vector<float> Floats(Tensor.shape(0));
    convert(typeOf(Tensor), Bytes.data(), DataType::F32,
            std::as_writable_bytes(std::span(Floats)).data(), Floats.size());
    return Floats;
  }

  float element(const char *Name, const abi::Matrix &Source, int64_t Matrix,
                int64_t Row, int64_t Column) {
    if (Source.transposed())
      std::swap(Row, Column);
    return Values[Name].at(Matrix * Source.batch_stride() +
                           Row * Source.leading() + Column);
  }

  std::vector<float> preactivation() {
    std::vector<float> Sums(Shape.Batch * Shape.M * Shape.N);
    for (int64_t At = 0; At < std::ssize(Sums); ++At) {
      int64_t Matrix = At / Shape.N / Shape.M;
      int64_t Row = At / Shape.N % Shape.M;
      int64_t Column = At % Shape.N;
      for (int64_t I = 0; I < Shape.K; ++I)
        Sums[At] += element("lhs", gemm().lhs(), Matrix, Row, I) *
                    element("rhs", gemm().rhs(), Matrix, I, Column);
      Sums[At] += Shape.Addend ? Values["addend"][At] : 0;
      Sums[At] += Shape.Bias ? Values["bias"][Column] : 0;
    }
    return Sums;
  }

  double activate(double X) const {
    if (Shape.Activation != abi::ACTIVATION_GELU)
      return Shape.Activation == abi::ACTIVATION_RELU ? std::max(X, 0.0) : X;
    double Scale = std::sqrt(2 / std::numbers::pi);
    return X / 2 * (1 + std::tanh(Scale * (X + 0.044715 * X * X * X)));
  }

  Case Shape;
  std::mt19937 Random{1};
  std::map<std::string, std::vector<float>> Values;
};

class CudaGemm : public Simulated {
protected:
  /// Each of the 7 epilogues, with and without a batch and an addend.
  static void checkEpilogues(Case Shape) {
    for (int Choice = 1; Choice < 8; ++Choice)
      for (int Variant = 0; Variant < 4; ++Variant) {
        SCOPED_TRACE(fmt::format("epilogue {}, variant {}", Choice, Variant));
        Shape.Bias = Choice % 2;
        Shape.Activation = abi::Activation(std::min(Choice / 2, 2));
        Shape.Preactivation = Choice / 2 == 3;
        Shape.Addend = Variant % 2;
        Shape.Batch = 1 + Variant / 2;
        OneMatmul(Shape).check();
      }
  }

  /// How often checkEpilogues() runs each epilogue.
  static constexpr int Runs = 8;
};

TEST_F(CudaGemm, TakesAnyLayoutInEachType) {
  simulate({}, [] {
    for (abi::ElementType Type : {abi::F32, abi::F16, abi::BF16})
      for (int Bits = 0; Bits < 32; ++Bits) {
        SCOPED_TRACE(fmt::format("type {}, layout {}", int{Type}, Bits));
        OneMatmul({.Type = Type,
                   .Batch = 1 + Bits % 3,
                   .K = 4,
                   .TransposeLhs = (Bits & 1) != 0,
                   .TransposeRhs = (Bits & 2) != 0,
                   .RepeatRhs = Bits % 5 == 0,
                   .Gap = Bits >> 2 & 1,
                   .Shift = Bits >> 3 & 1,
                   .Addend = (Bits & 16) != 0})
            .check();
      }
  });
}

TEST_F(CudaGemm, ASingleRowNeedsNoLeadingDimension) {
  simulate({}, [] {
    OneMatmul Row({.M = 1});
    Row.gemm().mutable_lhs()->set_leading(0);
    Row.gemm().clear_workspace();
    Row.check();
  });
}

TEST_F(CudaGemm, UsesEveryEpilogue) {
  simulate({}, [] { checkEpilogues({}); });
  for (std::string Name : {"BIAS", "RELU", "RELU_BIAS", "GELU", "GELU_BIAS",
                           "GELU_AUX", "GELU_AUX_BIAS"})
    EXPECT_EQ(counted("/gemms_by_epilogue/" + Name), Runs) << Name;
  EXPECT_EQ(counted("/kernel_launches"), 0);
}

TEST_F(CudaGemm, FallsBackWhereTheLibraryHasNoEpilogue) {
  simulate({{"ALGORITHMS", "plain"}}, [] { checkEpilogues({}); });
  EXPECT_EQ(counted("/kernel_launches"), 7 * Runs);
}

TEST_F(CudaGemm, FallsBackWhereTheLayoutRulesDoNotHold) {
  // The two that save the preactivation.
  simulate({}, [] { checkEpilogues({.N = 6}); });
  EXPECT_EQ(counted("/kernel_launches"), 2 * Runs);
  // Those, and the three others with a bias.
  simulate({}, [] { checkEpilogues({.Shift = 1}); });
  EXPECT_EQ(counted("/kernel_launches"), 5 * Runs);
}

TEST_F(CudaGemm, FallsBackForABiasOfOneRowOrColumn) {
  simulate({}, [] {
    OneMatmul({.N = 1, .Bias = true}).check();
    OneMatmul({.M = 1, .Bias = true}).check();
  });
  EXPECT_EQ(counted("/kernel_launches"), 4);
}

TEST_F(CudaGemm, TakesALongBatchInSeveralCalls) {
  simulate({}, [] {
    OneMatmul({.Batch = 65537, .M = 2, .N = 8, .K = 1, .Bias = true}).check();
  });
  EXPECT_EQ(counted("/gemms_by_epilogue/BIAS"), 4);
}

TEST_F(CudaGemm, LeavesWhatIsRefusedToItsSubstituteAndSaysSoOnce) {
  for (const char *When : {"none", "late"}) {
    simulate({{"ALGORITHMS", When}}, [] {
      OneMatmul Matmul({});
      std::string Said = printedBy([&] {
        Executor Exec = onCuda(Matmul.Program);
        for (int Run = 0; Run < 3; ++Run)
          Exec.run(Matmul.Program.train());
      });
      EXPECT_THAT(Said,
                  mentions("refuses", "toy.ingot:4:7", "[3, 5] by [5, 8]"));
      EXPECT_EQ(std::ranges::count(Said, '\n'), 1);
    });
    EXPECT_EQ(counted("/kernel_launches"), 3);
    EXPECT_EQ(counted("/gemms"), 0);
  }
}

TEST(GemmCommand, MustFitItsSlicesAndHaveItsFallback) {
  auto ErrorAfter = [](auto Change) {
    OneMatmul Matmul({.Batch = 2, .Bias = true});
    Change(Matmul.gemm());
    return errorOf([&] { verifyProgram(Matmul.Program); });
  };
  EXPECT_EQ(ErrorAfter([](auto &) {}), "(no error)");
  for (int64_t Leading : {4, 6})
    EXPECT_THAT(
        ErrorAfter([&](auto &G) { G.mutable_lhs()->set_leading(Leading); }),
        mentions("does not fit"));
  EXPECT_THAT(ErrorAfter([](auto &G) { G.mutable_bias()->set_bytes(28); }),
              mentions("does not fit"));
  EXPECT_THAT(ErrorAfter([](auto &G) { G.set_k(0); }), mentions("size"));
  EXPECT_THAT(ErrorAfter([](auto &G) { G.clear_fallback(); }),
              mentions("no fallback"));
  EXPECT_THAT(ErrorAfter([](auto &G) { G.clear_substitute(); }),
              mentions("no substitute"));
}

} // namespace
} // namespace ingot::runtime::test
