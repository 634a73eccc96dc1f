/// \file
/// verifyProgram(): what devices and libraries may then take for granted.

#include "runtime/abi/Cuda.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/core/Unrolling.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace ingot::runtime {

static void verifySlice(const abi::Program &Program, const abi::Slice &Slice,
                        std::string_view Owner) {
  uint64_t Size = arenaBytes(Program, Slice.arena());
  if (!abi::Arena_IsValid(Slice.arena()) || Slice.offset() > Size ||
      Slice.bytes() > Size - Slice.offset())
    throw Error("invalid program: '{}' reaches outside its arena", Owner);
}

static void verifyLaunch(const abi::Program &Program, const abi::Launch &Launch,
                         std::string_view Location) {
  if (Launch.kernel() >= static_cast<uint32_t>(Program.kernels_size()))
    throw Error("invalid program: the command at {} launches no kernel",
                Location);
  const abi::Kernel &Kernel =
      Program.kernels(static_cast<int>(Launch.kernel()));
  for (const abi::Slice &Slice : Launch.arguments())
    verifySlice(Program, Slice, Kernel.name());
}

/// Whether the slice of \p Source holds a batch of \p Rows x \p Columns.
static bool holds(const abi::Gemm &Gemm, const abi::Matrix &Source,
                  DataType Type, int64_t Rows, int64_t Columns) {
  auto [Lines, Length] =
      Source.transposed() ? std::pair(Columns, Rows) : std::pair(Rows, Columns);
  if (Source.batch_stride() < 0 || (Lines > 1 && Source.leading() < Length))
    return false;
  __int128_t Elements = __int128_t{Gemm.batch() - 1} * Source.batch_stride() +
                        __int128_t{Lines - 1} * Source.leading() + Length;
  return Elements <= Source.slice().bytes() / sizeOf(Type);
}

static void verifyGemm(const abi::Program &Program, const abi::Gemm &Gemm,
                       std::string_view Location) {
  auto Require = [&](bool Holds, const char *Complaint) {
    if (!Holds)
      throw Error("invalid program: the matmul at {} {}", Location, Complaint);
  };
  for (const abi::Slice *Slice :
       {&Gemm.lhs().slice(), &Gemm.rhs().slice(), &Gemm.result(),
        &Gemm.workspace(), &Gemm.addend(), &Gemm.bias(), &Gemm.preactivation(),
        &Gemm.sums()})
    verifySlice(Program, *Slice, Location);
  for (int64_t Extent : {Gemm.batch(), Gemm.m(), Gemm.n(), Gemm.k()})
    Require(Extent >= 1 && Extent <= INT_MAX, "has a size out of range");

  Require(resultTypeOf(Gemm) == typeOf(Gemm) ||
              resultTypeOf(Gemm) == DataType::F32,
          "has a result of the wrong type");

  auto HoldsResult = [&](const abi::Slice &Slice) {
    return holds(Gemm, resultLike(Gemm, Slice), resultTypeOf(Gemm), Gemm.m(),
                 Gemm.n());
  };
  Require(
      holds(Gemm, Gemm.lhs(), typeOf(Gemm), Gemm.m(), Gemm.k()) &&
          holds(Gemm, Gemm.rhs(), typeOf(Gemm), Gemm.k(), Gemm.n()) &&
          HoldsResult(Gemm.result()) &&
          (!Gemm.has_addend() || HoldsResult(Gemm.addend())) &&
          (!Gemm.has_preactivation() || HoldsResult(Gemm.preactivation())) &&
          (!Gemm.has_bias() ||
           Gemm.bias().bytes() >= Gemm.n() * sizeOf(resultTypeOf(Gemm))),
      "has an operand that does not fit its slice");
  Require(
      abi::Activation_IsValid(Gemm.activation()) &&
          (Gemm.activation() == abi::ACTIVATION_GELU ||
           Gemm.has_preactivation() ==
               (Gemm.activation() == abi::ACTIVATION_GELU_GRAD)) &&
          !(Gemm.has_bias() && Gemm.activation() == abi::ACTIVATION_GELU_GRAD),
      "has an unknown epilogue");
  bool Finishes = Gemm.has_bias() || Gemm.activation() != abi::ACTIVATION_NONE;
  int64_t Sums = Gemm.summed() == abi::SUMMED_LHS ? Gemm.m() : Gemm.n();
  Require(Gemm.summed() == abi::SUMMED_NONE ||
              (abi::Summed_IsValid(Gemm.summed()) && !Finishes &&
               Gemm.batch() == 1 &&
               Gemm.sums().bytes() >= Sums * sizeOf(resultTypeOf(Gemm))),
          "cannot sum an operand so");
  if (Finishes || Gemm.summed() != abi::SUMMED_NONE) {
    Require(Gemm.has_fallback(), "has an epilogue but no fallback");
    verifyLaunch(Program, Gemm.fallback(), Location);
  }
  Require(Gemm.batch() <= abi::MostMatrices || !Gemm.has_addend(),
          "has an addend, and a batch that takes several calls");
  Require(Gemm.has_substitute(), "has no substitute");
  verifyLaunch(Program, Gemm.substitute(), Location);
}

static void verifyConvolution(const abi::Program &Program,
                              const abi::Convolution &Work,
                              std::string_view Location) {
  auto Require = [&](bool Holds, const char *Complaint) {
    if (!Holds)
      throw Error("invalid program: the convolution at {} {}", Location,
                  Complaint);
  };
  auto RequireInts = [&](const auto &Numbers, int Count, int64_t Least) {
    auto Fits = [&](int64_t N) { return N >= Least && N <= INT_MAX; };
    Require(Numbers.size() == Count && std::ranges::all_of(Numbers, Fits),
            "has a size out of range");
  };
  Require(abi::Convolution::Part_IsValid(Work.part()) &&
              (Work.type() == abi::F32 || Work.type() == abi::F16 ||
               Work.type() == abi::BF16),
          "is of an unknown kind");
  verifySlice(Program, Work.workspace(), Location);
  for (const auto *Tensor :
       {&Work.images(), &Work.filter(), &Work.features()}) {
    verifySlice(Program, Tensor->slice(), Location);
    RequireInts(Tensor->shape(), 4, 1);
    Require(arrayBytes(toDataType(Work.type()), {Tensor->shape().data(), 4}) ==
                Tensor->slice().bytes(),
            "does not fit its slices");
  }
  RequireInts(Work.stride(), 2, 1);
  RequireInts(Work.padding(), 2, 0);
  RequireInts(Work.dilation(), 2, 1);
  Require(Work.has_substitute(), "has no substitute");
  verifyLaunch(Program, Work.substitute(), Location);
}

static void verifyCommand(const abi::Program &Program,
                          const abi::Command &Command) {
  if (Command.has_gemm())
    return verifyGemm(Program, Command.gemm(), Command.location());
  if (Command.has_convolution())
    return verifyConvolution(Program, Command.convolution(),
                             Command.location());
  if (!Command.has_launch())
    throw Error("invalid program: the command at {} is of an unknown kind",
                Command.location());
  verifyLaunch(Program, Command.launch(), Command.location());
}

static void verifyCollective(const abi::Program &Program,
                             const abi::Collective &Work,
                             std::string_view Location) {
  verifySlice(Program, Work.source(), Location);
  verifySlice(Program, Work.target(), Location);
  uint64_t Source = Work.source().bytes();
  uint64_t Target = Work.target().bytes();
  bool Sums = (Work.type() == abi::F32 && Target % sizeof(float) == 0) ||
              (Work.type() == abi::I64 && Target % sizeof(int64_t) == 0);
  bool Sound = false;
  if (Work.kind() == abi::Collective::ALL_REDUCE)
    Sound = Sums && Source == Target &&
            Work.source().arena() == Work.target().arena() &&
            Work.source().offset() == Work.target().offset();
  else if (Work.kind() == abi::Collective::REDUCE_SCATTER)
    Sound = Sums && Source == Target * replicaCount(Program);
  else if (Work.kind() == abi::Collective::ALL_GATHER)
    Sound = Target == Source * replicaCount(Program);
  else
    Sound = Source == Target && abi::Collective::Kind_IsValid(Work.kind());
  if (!Sound ||
      (Work.source().arena() == abi::HOST) !=
          (Work.kind() == abi::Collective::TO_CARD) ||
      (Work.target().arena() == abi::HOST) !=
          (Work.kind() == abi::Collective::TO_HOST))
    throw Error("invalid program: the collective at {} does not fit its slices",
                Location);
}

/// Its slices must stay within their arenas in every turn of \p Loops.
static void verifyMoves(const abi::Program &Program,
                        const abi::Command &Command,
                        std::span<const uint64_t> Loops) {
  for (const abi::Slice *Slice : slicesOf(Command)) {
    __int128_t Least = Slice->offset(), Most = Least + Slice->bytes();
    bool Fits = std::cmp_less_equal(Slice->steps_size(), Loops.size());
    for (int Depth = 0; Fits && Depth < Slice->steps_size(); ++Depth) {
      int64_t Step = Slice->steps(Depth);
      (Step < 0 ? Least : Most) += __int128_t{Step} * (Loops[Depth] - 1);
      Fits = Least >= 0 && Most <= arenaBytes(Program, Slice->arena());
    }
    if (!Fits)
      throw Error("invalid program: a slice at {} moves outside its arena",
                  Command.location());
  }
}

/// \p Loops has the lengths of those around the commands.
static void verifyCommands(const abi::Program &Program, const Commands &All,
                           std::vector<uint64_t> Loops) {
  uint32_t Running = 0;
  std::string_view Latest;
  for (const abi::Command &Command : All) {
    if (Command.has_loop()) {
      Loops.push_back(std::max<uint64_t>(Command.loop().times(), 1));
      verifyCommands(Program, Command.loop().commands(), Loops);
      Loops.pop_back();
    } else if (Command.has_collective()) {
      verifyCollective(Program, Command.collective(), Command.location());
      ++Running;
      Latest = Command.location();
    } else if (Command.has_wait()) {
      Running = std::min(Running, Command.wait().spared());
    } else {
      verifyCommand(Program, Command);
      verifyMoves(Program, Command, Loops);
    }
  }
  if (Running != 0)
    throw Error("invalid program: nothing waits for the collective at {}",
                Latest);
}

static void verifyTensor(const abi::Program &Program,
                         const abi::Tensor &Tensor) {
  verifySlice(Program, Tensor.slice(), Tensor.name());
  uint64_t Bytes = logicalBytes(Tensor);
  if (Tensor.sharded()) {
    uint64_t Element = sizeOf(typeOf(Tensor));
    uint64_t Round = Element * replicaCount(Program);
    Bytes = (Bytes + Round - 1) / Round * Element;
  }
  if (Bytes != Tensor.slice().bytes())
    throw Error("invalid program: '{}' is {} but has {} bytes", Tensor.name(),
                describeType(Tensor), Tensor.slice().bytes());
}

void verifyProgram(const abi::Program &Program) {
  if (Program.version() != abi::ProgramVersion)
    throw Error("the program has version {}, but this runtime reads version "
                "{}; build the model again",
                Program.version(), abi::ProgramVersion);
  if (Program.constants().size() > arenaBytes(Program, abi::CONSTANT))
    throw Error("invalid program: the constants do not fit their arena");
  if (Program.recipe().batch() % replicaCount(Program) != 0)
    throw Error("a batch of {} does not divide among {} replicas",
                Program.recipe().batch(), replicaCount(Program));
  for (const abi::Tensor &Tensor : Program.tensors())
    verifyTensor(Program, Tensor);
  for (const abi::CommandList *List : commandLists(Program))
    verifyCommands(Program, List->commands(), {});
}

} // namespace ingot::runtime
