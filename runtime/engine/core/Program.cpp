#include "runtime/engine/core/Program.h"

#include "runtime/engine/core/Unrolling.h"
#include "runtime/support/Error.h"

#include <algorithm>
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
  for (const auto *Some : {&Program.shorter(), &Program.evaluate()})
    for (const abi::CommandList &List : *Some)
      Lists.push_back(&List);
  return Lists;
}

static void addCommands(const Commands &Some,
                        std::vector<const abi::Command *> &All) {
  for (const abi::Command &Command : Some)
    if (Command.has_loop())
      addCommands(Command.loop().commands(), All);
    else
      All.push_back(&Command);
}

std::vector<const abi::Command *> allCommands(const abi::Program &Program) {
  std::vector<const abi::Command *> All;
  for (const abi::CommandList *List : commandLists(Program))
    addCommands(List->commands(), All);
  return All;
}

bool isSharded(const abi::Program &Program) {
  return std::ranges::any_of(Program.tensors(), &abi::Tensor::sharded);
}

static bool touches(const abi::Command &Command, const abi::Slice &Own) {
  return std::ranges::any_of(
             Command.loop().commands(),
             [&](const abi::Command &Inner) { return touches(Inner, Own); }) ||
         std::ranges::any_of(slicesOf(Command), [&](const abi::Slice *Other) {
           return Other->arena() == Own.arena() &&
                  std::max(Other->offset(), Own.offset()) <
                      std::min(Other->offset() + Other->bytes(),
                               Own.offset() + Own.bytes());
         });
}

bool touches(const abi::CommandList &List, const abi::Tensor &Tensor) {
  return std::ranges::any_of(List.commands(), [&](const abi::Command &Command) {
    return touches(Command, Tensor.slice());
  });
}

bool touches(const google::protobuf::RepeatedPtrField<abi::CommandList> &Lists,
             const abi::Tensor &Tensor) {
  return std::ranges::any_of(Lists, [&](const abi::CommandList &List) {
    return touches(List, Tensor);
  });
}

static DataType matmulType(abi::ElementType Type) {
  if (Type == abi::ELEMENT_UNSPECIFIED || !isFloat(toDataType(Type)))
    throw Error("invalid program: a matmul is not of floats");
  return toDataType(Type);
}

DataType typeOf(const abi::Gemm &Gemm) { return matmulType(Gemm.type()); }

DataType resultTypeOf(const abi::Gemm &Gemm) {
  return Gemm.result_type() == abi::ELEMENT_UNSPECIFIED
             ? typeOf(Gemm)
             : matmulType(Gemm.result_type());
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
