#include "runtime/engine/cuda/Gemm.h"

#include "runtime/abi/Cuda.h"
#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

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
  if (Gemm.summed() != abi::SUMMED_NONE)
    return Gemm.summed() == abi::SUMMED_RHS ? Epilogue::SumA : Epilogue::SumB;
  if (Gemm.activation() == abi::ACTIVATION_GELU_GRAD)
    return Epilogue::GeluGrad;
  if (Gemm.activation() == abi::ACTIVATION_NONE)
    return Bias ? Epilogue::Bias : Epilogue::None;
  if (Gemm.activation() == abi::ACTIVATION_RELU)
    return Bias ? Epilogue::ReluBias : Epilogue::Relu;
  if (Gemm.has_preactivation())
    return Bias ? Epilogue::GeluAuxBias : Epilogue::GeluAux;
  return Bias ? Epilogue::GeluBias : Epilogue::Gelu;
}

MatmulCall::MatmulCall(const Blas &Lt, const Memory &Arenas,
                       const abi::Gemm &Gemm, int64_t First, int64_t Count,
                       bool WithEpilogue)
    : Lt(Lt), First(First), Count(Count),
      A(describe(Arenas, typeOf(Gemm), Gemm.rhs(), Gemm.k(), Gemm.n())),
      B(describe(Arenas, typeOf(Gemm), Gemm.lhs(), Gemm.m(), Gemm.k())),
      C(describe(
          Arenas, resultTypeOf(Gemm),
          resultLike(Gemm, Gemm.has_addend() ? Gemm.addend() : Gemm.result()),
          Gemm.m(), Gemm.n())),
      D(describe(Arenas, resultTypeOf(Gemm), resultLike(Gemm, Gemm.result()),
                 Gemm.m(), Gemm.n())),
      Beta(Gemm.has_addend() ? 1 : 0),
      Workspace(Arenas.workspace(Gemm.workspace())),
      Description(Lt.MatmulDestroy) {
  auto OperationFor = [](const abi::Matrix &Source) {
    return Source.transposed() ? Operation::Transpose : Operation::Plain;
  };
  Lt.MatmulCreate(Description.out(),
                  Gemm.tf32() ? ComputeType::FastTF32 : ComputeType::F32,
                  ValueType::F32);
  set(Lt.MatmulSet, Description, MatmulAttribute::TransposeA,
      OperationFor(Gemm.rhs()));
  set(Lt.MatmulSet, Description, MatmulAttribute::TransposeB,
      OperationFor(Gemm.lhs()));
  if (!WithEpilogue || addEpilogue(Arenas, Gemm))
    rankAlgorithms();
}

MatmulCall::Operand MatmulCall::describe(const Memory &Arenas, DataType Type,
                                         const abi::Matrix &Source,
                                         int64_t Rows, int64_t Columns) const {
  auto [Lines, Length] =
      Source.transposed() ? std::pair(Columns, Rows) : std::pair(Rows, Columns);
  // A single line may state any distance to the next; the library is stricter.
  int64_t Leading = std::max(Source.leading(), Length);
  int64_t Stride = Count > 1 ? Source.batch_stride() : 0;

  BlasResource<Layout> Shape(Lt.LayoutDestroy);
  Lt.LayoutCreate(Shape.out(), valueTypeOf(Type), Length, Lines, Leading);
  if (Count > 1) {
    set(Lt.LayoutSet, Shape, LayoutAttribute::BatchCount,
        static_cast<int32_t>(Count));
    set(Lt.LayoutSet, Shape, LayoutAttribute::BatchStride, Stride);
  }
  uint64_t Size = sizeOf(Type);
  Address Start =
      Arenas.locate(Source.slice()) + First * Source.batch_stride() * Size;
  uint64_t Bits = FullAlignment | Start | (Leading * Size) | (Stride * Size);
  return {Start, std::move(Shape), 1U << std::countr_zero(Bits)};
}

bool MatmulCall::addEpilogue(const Memory &Arenas, const abi::Gemm &Gemm) {
  set(Lt.MatmulSet, Description, MatmulAttribute::Epilogue, epilogueOf(Gemm));
  // Sums are a bias's gradient, and take its place.
  if (Gemm.has_bias() || Gemm.has_sums()) {
    Address Bias = Arenas.locate(Gemm.has_bias() ? Gemm.bias() : Gemm.sums());
    if (Bias % EpilogueAlignment != 0)
      return false;
    set(Lt.MatmulSet, Description, MatmulAttribute::BiasPointer, Bias);
  }
  if (Gemm.has_preactivation()) {
    int64_t Stride = Gemm.m() * Gemm.n();
    Address Aux = Arenas.locate(Gemm.preactivation()) +
                  First * Stride * sizeOf(resultTypeOf(Gemm));
    if (Aux % EpilogueAlignment != 0 || Gemm.n() % AuxAlignment != 0)
      return false;
    set(Lt.MatmulSet, Description, MatmulAttribute::AuxPointer, Aux);
    set(Lt.MatmulSet, Description, MatmulAttribute::AuxLeading, Gemm.n());
    if (Count > 1)
      set(Lt.MatmulSet, Description, MatmulAttribute::AuxBatchStride, Stride);
  }
  return true;
}

/// The library has many words for no, and asking changes nothing on the GPU. So
/// any failure here is a refusal.
void MatmulCall::rankAlgorithms() {
  BlasResource<Preference> Wishes(Lt.PreferenceDestroy);
  Lt.PreferenceCreate(Wishes.out());
  using enum PreferenceAttribute;
  set(Lt.PreferenceSet, Wishes, MaxWorkspaceBytes, Workspace.Bytes);
  set(Lt.PreferenceSet, Wishes, ReductionSchemeMask, ReduceInComputeType);
  set(Lt.PreferenceSet, Wishes, AlignmentA, A.Alignment);
  set(Lt.PreferenceSet, Wishes, AlignmentB, B.Alignment);
  set(Lt.PreferenceSet, Wishes, AlignmentC, C.Alignment);
  set(Lt.PreferenceSet, Wishes, AlignmentD, D.Alignment);

  std::array<Heuristic, 4> Results{};
  int Found = 0;
  if (Lt.GetHeuristic.attempt(Lt.handle(), Description.get(), A.Shape.get(),
                              B.Shape.get(), C.Shape.get(), D.Shape.get(),
                              Wishes.get(), Results.size(), Results.data(),
                              &Found) != Status::Success)
    return;
  for (const Heuristic &Next : std::span(Results).first(Found))
    if (Next.State == Status::Success && Next.WorkspaceBytes <= Workspace.Bytes)
      Ranked.push_back(Next.Choice);
  std::ranges::reverse(Ranked);
}

bool MatmulCall::enqueue(Stream Queue) {
  static constexpr float Alpha = 1;
  for (; !Ranked.empty(); Ranked.pop_back()) {
    Status Outcome = Lt.Multiply.attempt(
        Lt.handle(), Description.get(), &Alpha, asPointer(A.Start),
        A.Shape.get(), asPointer(B.Start), B.Shape.get(), &Beta,
        asPointer(C.Start), C.Shape.get(), asPointer(D.Start), D.Shape.get(),
        &Ranked.back(), asPointer(Workspace.Start), Workspace.Bytes, Queue);
    // After any other failure, some of a sum in place may have been added.
    if (Outcome != Status::NotSupported && Outcome != Status::InvalidValue &&
        Outcome != Status::ArchMismatch) {
      Lt.Multiply.check(Outcome);
      return true;
    }
  }
  return false;
}

GemmCall::GemmCall(const Blas &Lt, const Memory &Arenas,
                   const abi::Command &Command)
    : Lt(Lt), Arenas(Arenas), Gemm(Command.gemm()),
      Location(Command.location()) {
  prepare(epilogueOf(Gemm) == Epilogue::None ? Taken::AllButEpilogue
                                             : Taken::All);
}

void GemmCall::prepare(Taken Next) {
  Way = Next;
  Calls.clear();
  for (int64_t First = 0; Way != Taken::Nothing && First < Gemm.batch();
       First += abi::MostMatrices)
    Calls.emplace_back(Lt, Arenas, Gemm, First,
                       std::min(abi::MostMatrices, Gemm.batch() - First),
                       Way == Taken::All);
}

Taken GemmCall::enqueue(Stream Queue) {
  while (!std::ranges::all_of(
      Calls, [&](MatmulCall &Call) { return Call.enqueue(Queue); }))
    prepare(Way == Taken::All ? Taken::AllButEpilogue : Taken::Nothing);
  return Way;
}

void GemmCall::noteRefusal() const {
  if (Lt.isFirstNotice())
    warn(fmt::format("cuBLASLt refuses the matmul at {}, {} of [{}, {}] by "
                     "[{}, {}] in {}, so a much slower kernel runs it and any "
                     "other that is refused; a newer cuBLAS may take them",
                     Location, Gemm.batch(), Gemm.m(), Gemm.k(), Gemm.k(),
                     Gemm.n(), nameOf(typeOf(Gemm))));
}

} // namespace ingot::runtime::cuda
