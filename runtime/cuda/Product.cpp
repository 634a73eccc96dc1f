#include "runtime/cuda/Product.h"

#include "runtime/core/Program.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <bit>

namespace ingot::runtime::cuda {

/// In bytes: the most that an algorithm asks for.
static constexpr uint64_t FullAlignment = 256;
/// In bytes, of the bias and of the preactivation.
static constexpr uint64_t EpilogueAlignment = 16;
/// In elements, of the preactivation's rows.
static constexpr int64_t AuxAlignment = 8;

template <typename Setter, typename Handle, typename Attribute, typename T>
static void set(const Setter &Set, const BlasResource<Handle> &Target,
                Attribute Name, T Value) {
  Set(Target.get(), Name, &Value, sizeof(Value));
}

static ValueType valueTypeOf(DataType Type) {
  if (Type == DataType::F32)
    return ValueType::F32;
  return Type == DataType::F16 ? ValueType::F16 : ValueType::BF16;
}

static Epilogue epilogueOf(const abi::Gemm &Gemm) {
  bool Bias = Gemm.has_bias();
  if (Gemm.activation() == abi::ACTIVATION_NONE)
    return Bias ? Epilogue::Bias : Epilogue::None;
  if (Gemm.activation() == abi::ACTIVATION_RELU)
    return Bias ? Epilogue::ReluBias : Epilogue::Relu;
  if (Gemm.has_preactivation())
    return Bias ? Epilogue::GeluAuxBias : Epilogue::GeluAux;
  return Bias ? Epilogue::GeluBias : Epilogue::Gelu;
}

Product::Product(const Blas &Lt, const Memory &Arenas,
                 const abi::Command &Command)
    : Product(Lt, Arenas, Command.gemm()) {
  const abi::Gemm &Gemm = Command.gemm();
  if (epilogueOf(Gemm) != Epilogue::None) {
    describeOperation(Gemm);
    if (addEpilogue(Arenas, Gemm) && chooseAlgorithm())
      return;
    NeedsFallback = true;
  }
  describeOperation(Gemm);
  if (!chooseAlgorithm())
    throw Error("cuBLASLt has no algorithm on this GPU for the product at {}: "
                "{} of [{}, {}] by [{}, {}] in {}; try a newer cuBLAS, or "
                "build the model with --target cpu",
                Command.location(), Gemm.batch(), Gemm.m(), Gemm.k(), Gemm.k(),
                Gemm.n(), nameOf(typeOf(Gemm)));
}

Product::Product(const Blas &Lt, const Memory &Arenas, const abi::Gemm &Gemm)
    : Lt(Lt),
      A(describe(Arenas, Gemm, typeOf(Gemm), Gemm.rhs(), Gemm.k(), Gemm.n())),
      B(describe(Arenas, Gemm, typeOf(Gemm), Gemm.lhs(), Gemm.m(), Gemm.k())),
      C(describe(
          Arenas, Gemm, resultTypeOf(Gemm),
          resultLike(Gemm, Gemm.has_addend() ? Gemm.addend() : Gemm.result()),
          Gemm.m(), Gemm.n())),
      D(describe(Arenas, Gemm, resultTypeOf(Gemm),
                 resultLike(Gemm, Gemm.result()), Gemm.m(), Gemm.n())),
      Beta(Gemm.has_addend() ? 1 : 0),
      Workspace(Arenas.workspace(Gemm.workspace())),
      Description(Lt.MatmulDestroy) {}

Product::Operand Product::describe(const Memory &Arenas, const abi::Gemm &Gemm,
                                   DataType Type, const abi::Matrix &Source,
                                   int64_t Rows, int64_t Columns) const {
  auto [Lines, Length] =
      Source.transposed() ? std::pair(Columns, Rows) : std::pair(Rows, Columns);
  // A single line may state any distance to the next; the library is stricter.
  int64_t Leading = std::max(Source.leading(), Length);
  int64_t Stride = Gemm.batch() > 1 ? Source.batch_stride() : 0;

  BlasResource<Layout> Shape(Lt.LayoutDestroy);
  Lt.LayoutCreate(Shape.out(), valueTypeOf(Type), Length, Lines, Leading);
  if (Gemm.batch() > 1) {
    set(Lt.LayoutSet, Shape, LayoutAttribute::BatchCount,
        static_cast<int32_t>(Gemm.batch()));
    set(Lt.LayoutSet, Shape, LayoutAttribute::BatchStride, Stride);
  }
  Address Start = Arenas.locate(Source.slice());
  uint64_t Size = sizeOf(Type);
  uint64_t Bits = FullAlignment | Start | (Leading * Size) | (Stride * Size);
  return {Start, std::move(Shape), 1U << std::countr_zero(Bits)};
}

void Product::describeOperation(const abi::Gemm &Gemm) {
  auto OperationFor = [](const abi::Matrix &Source) {
    return Source.transposed() ? Operation::Transpose : Operation::Plain;
  };
  Description = BlasResource<Matmul>(Lt.MatmulDestroy);
  Lt.MatmulCreate(Description.out(),
                  Gemm.tf32() ? ComputeType::FastTF32 : ComputeType::F32,
                  ValueType::F32);
  set(Lt.MatmulSet, Description, MatmulAttribute::TransposeA,
      OperationFor(Gemm.rhs()));
  set(Lt.MatmulSet, Description, MatmulAttribute::TransposeB,
      OperationFor(Gemm.lhs()));
}

bool Product::addEpilogue(const Memory &Arenas, const abi::Gemm &Gemm) {
  set(Lt.MatmulSet, Description, MatmulAttribute::Epilogue, epilogueOf(Gemm));
  if (Gemm.has_bias()) {
    Address Bias = Arenas.locate(Gemm.bias());
    if (Bias % EpilogueAlignment != 0)
      return false;
    set(Lt.MatmulSet, Description, MatmulAttribute::BiasPointer, Bias);
  }
  if (Gemm.has_preactivation()) {
    Address Aux = Arenas.locate(Gemm.preactivation());
    if (Aux % EpilogueAlignment != 0 || Gemm.n() % AuxAlignment != 0)
      return false;
    set(Lt.MatmulSet, Description, MatmulAttribute::AuxPointer, Aux);
    set(Lt.MatmulSet, Description, MatmulAttribute::AuxLeading, Gemm.n());
    if (Gemm.batch() > 1)
      set(Lt.MatmulSet, Description, MatmulAttribute::AuxBatchStride,
          Gemm.m() * Gemm.n());
  }
  return true;
}

bool Product::chooseAlgorithm() {
  BlasResource<Preference> Wishes(Lt.PreferenceDestroy);
  Lt.PreferenceCreate(Wishes.out());
  using enum PreferenceAttribute;
  set(Lt.PreferenceSet, Wishes, MaxWorkspaceBytes, Workspace.Bytes);
  set(Lt.PreferenceSet, Wishes, ReductionSchemeMask, ReduceInComputeType);
  set(Lt.PreferenceSet, Wishes, AlignmentA, A.Alignment);
  set(Lt.PreferenceSet, Wishes, AlignmentB, B.Alignment);
  set(Lt.PreferenceSet, Wishes, AlignmentC, C.Alignment);
  set(Lt.PreferenceSet, Wishes, AlignmentD, D.Alignment);

  std::array<Heuristic, 4> Ranked{};
  int Count = 0;
  Status Outcome = Lt.GetHeuristic.attempt(
      Lt.handle(), Description.get(), A.Shape.get(), B.Shape.get(),
      C.Shape.get(), D.Shape.get(), Wishes.get(), Ranked.size(), Ranked.data(),
      &Count);
  if (Outcome == Status::NotSupported)
    return false;
  Lt.GetHeuristic.check(Outcome);
  for (const Heuristic &Next : std::span(Ranked).first(Count))
    if (Next.State == Status::Success &&
        Next.WorkspaceBytes <= Workspace.Bytes) {
      Choice = Next.Choice;
      return true;
    }
  return false;
}

void Product::enqueue(Stream Queue) const {
  static constexpr float Alpha = 1;
  Lt.Multiply(Lt.handle(), Description.get(), &Alpha, asPointer(A.Start),
              A.Shape.get(), asPointer(B.Start), B.Shape.get(), &Beta,
              asPointer(C.Start), C.Shape.get(), asPointer(D.Start),
              D.Shape.get(), &Choice, asPointer(Workspace.Start),
              Workspace.Bytes, Queue);
}

} // namespace ingot::runtime::cuda
