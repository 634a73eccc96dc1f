#include "runtime/core/Program.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <climits>

namespace ingot::runtime {

abi::Program parseProgram(const abi::Image &Image) {
  abi::Program Program;
  if (Image.ProgramBytes > INT_MAX ||
      !Program.ParseFromArray(Image.Program,
                              static_cast<int>(Image.ProgramBytes)))
    throw Error("the program in this executable is damaged; build it again");
  verifyProgram(Program);
  return Program;
}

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
                  int64_t Rows, int64_t Columns) {
  auto [Lines, Length] =
      Source.transposed() ? std::pair(Columns, Rows) : std::pair(Rows, Columns);
  if (Source.batch_stride() < 0 || (Lines > 1 && Source.leading() < Length))
    return false;
  __int128_t Elements = __int128_t{Gemm.batch() - 1} * Source.batch_stride() +
                        __int128_t{Lines - 1} * Source.leading() + Length;
  return Elements <= Source.slice().bytes() / sizeOf(typeOf(Gemm));
}

static void verifyGemm(const abi::Program &Program, const abi::Gemm &Gemm,
                       std::string_view Location) {
  auto Require = [&](bool Holds, const char *Complaint) {
    if (!Holds)
      throw Error("invalid program: the product at {} {}", Location, Complaint);
  };
  Require(Program.has_cuda(), "needs a target with a library for it");
  for (const abi::Slice *Slice :
       {&Gemm.lhs().slice(), &Gemm.rhs().slice(), &Gemm.result(),
        &Gemm.workspace(), &Gemm.addend(), &Gemm.bias(), &Gemm.preactivation()})
    verifySlice(Program, *Slice, Location);
  for (int64_t Extent : {Gemm.batch(), Gemm.m(), Gemm.n(), Gemm.k()})
    Require(Extent >= 1 && Extent <= INT_MAX, "has a size out of range");

  auto HoldsResult = [&](const abi::Slice &Slice) {
    return holds(Gemm, resultLike(Gemm, Slice), Gemm.m(), Gemm.n());
  };
  Require(
      holds(Gemm, Gemm.lhs(), Gemm.m(), Gemm.k()) &&
          holds(Gemm, Gemm.rhs(), Gemm.k(), Gemm.n()) &&
          HoldsResult(Gemm.result()) &&
          (!Gemm.has_addend() || HoldsResult(Gemm.addend())) &&
          (!Gemm.has_preactivation() || HoldsResult(Gemm.preactivation())) &&
          (!Gemm.has_bias() ||
           Gemm.bias().bytes() >= Gemm.n() * sizeOf(typeOf(Gemm))),
      "has an operand that does not fit its slice");
  Require(abi::Activation_IsValid(Gemm.activation()) &&
              (!Gemm.has_preactivation() ||
               Gemm.activation() == abi::ACTIVATION_GELU),
          "has an unknown epilogue");
  if (Gemm.has_bias() || Gemm.activation() != abi::ACTIVATION_NONE) {
    Require(Gemm.has_fallback(), "has an epilogue but no fallback");
    verifyLaunch(Program, Gemm.fallback(), Location);
  }
}

static void verifyCommand(const abi::Program &Program,
                          const abi::Command &Command) {
  if (Command.has_gemm())
    return verifyGemm(Program, Command.gemm(), Command.location());
  if (!Command.has_launch())
    throw Error("invalid program: the command at {} is of an unknown kind",
                Command.location());
  verifyLaunch(Program, Command.launch(), Command.location());
}

void verifyProgram(const abi::Program &Program) {
  if (Program.version() != abi::ProgramVersion)
    throw Error("the program has version {}, but this runtime reads version "
                "{}; build the model again",
                Program.version(), abi::ProgramVersion);
  if (Program.constants().size() > arenaBytes(Program, abi::CONSTANT))
    throw Error("invalid program: the constants do not fit their arena");
  for (const abi::Tensor &Tensor : Program.tensors()) {
    verifySlice(Program, Tensor.slice(), Tensor.name());
    if (arrayBytes(typeOf(Tensor), shapeOf(Tensor)) != Tensor.slice().bytes())
      throw Error("invalid program: '{}' is {} but has {} bytes", Tensor.name(),
                  describeType(Tensor), Tensor.slice().bytes());
  }
  for (const abi::CommandList *List : commandLists(Program))
    for (const abi::Command &Command : List->commands())
      verifyCommand(Program, Command);
}

uint64_t arenaBytes(const abi::Program &Program, abi::Arena Arena) {
  return Arena >= 0 && Arena < Program.arena_bytes_size()
             ? Program.arena_bytes(Arena)
             : 0;
}

void checkInArena(abi::Arena Arena, uint64_t Size, uint64_t Offset,
                  uint64_t Bytes) {
  if (Offset > Size || Bytes > Size - Offset)
    throw Error("{} bytes at {} reach outside the {} arena", Bytes, Offset,
                abi::Arena_Name(Arena));
}

std::vector<const abi::CommandList *>
commandLists(const abi::Program &Program) {
  std::vector<const abi::CommandList *> Lists = {
      &Program.train(), &Program.init_model(), &Program.init_optimizer()};
  for (const abi::CommandList &List : Program.evaluate())
    Lists.push_back(&List);
  return Lists;
}

const abi::Tensor *findTensor(const abi::Program &Program, abi::Role Role,
                              std::string_view Name) {
  for (const abi::Tensor &Tensor : Program.tensors())
    if (Tensor.role() == Role && Tensor.name() == Name)
      return &Tensor;
  return nullptr;
}

const abi::Tensor &getTensor(const abi::Program &Program, abi::Role Role,
                             std::string_view Name) {
  if (const abi::Tensor *Tensor = findTensor(Program, Role, Name))
    return *Tensor;
  throw Error("the program has no tensor '{}' of {}", Name,
              abi::Role_Name(Role));
}

DataType typeOf(const abi::Tensor &Tensor) {
  switch (Tensor.type()) {
  case abi::BOOL:
    return DataType::Bool;
  case abi::U8:
    return DataType::U8;
  case abi::I32:
    return DataType::I32;
  case abi::I64:
    return DataType::I64;
  case abi::F16:
    return DataType::F16;
  case abi::BF16:
    return DataType::BF16;
  case abi::F32:
    return DataType::F32;
  default:
    throw Error("invalid program: '{}' has no element type", Tensor.name());
  }
}

std::span<const int64_t> shapeOf(const abi::Tensor &Tensor) {
  return {Tensor.shape().data(), static_cast<size_t>(Tensor.shape_size())};
}

std::string describeType(const abi::Tensor &Tensor) {
  return fmt::format("{}{}", nameOf(typeOf(Tensor)),
                     formatShape(shapeOf(Tensor)));
}

DataType typeOf(const abi::Gemm &Gemm) {
  switch (Gemm.type()) {
  case abi::F16:
    return DataType::F16;
  case abi::BF16:
    return DataType::BF16;
  case abi::F32:
    return DataType::F32;
  default:
    throw Error("invalid program: a product is not of floats");
  }
}

abi::Matrix resultLike(const abi::Gemm &Gemm, const abi::Slice &Slice) {
  abi::Matrix Dense;
  *Dense.mutable_slice() = Slice;
  Dense.set_leading(Gemm.n());
  Dense.set_batch_stride(Gemm.m() * Gemm.n());
  return Dense;
}

std::vector<std::string> metricNames(const abi::Program &Program) {
  std::vector<std::string> Names;
  for (const abi::Mean &Mean : Program.means())
    if (!Mean.name().empty())
      Names.push_back(Mean.name());
  return Names;
}

} // namespace ingot::runtime
