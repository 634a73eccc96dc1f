#include "runtime/core/Program.h"

#include "runtime/support/Error.h"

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

static void verifyCommand(const abi::Program &Program,
                          const abi::Command &Command) {
  if (!Command.has_launch() ||
      Command.launch().kernel() >=
          static_cast<uint32_t>(Program.kernels_size()))
    throw Error("invalid program: the command at {} launches no kernel",
                Command.location());
  const abi::Kernel &Kernel =
      Program.kernels(static_cast<int>(Command.launch().kernel()));
  for (const abi::Slice &Slice : Command.launch().arguments())
    verifySlice(Program, Slice, Kernel.name());
}

void verifyProgram(const abi::Program &Program) {
  if (Program.version() != abi::ProgramVersion)
    throw Error("the program has version {}, but this runtime reads version "
                "{}; build the model again",
                Program.version(), abi::ProgramVersion);
  if (Program.constants().size() > arenaBytes(Program, abi::CONSTANT))
    throw Error("invalid program: the constants do not fit their arena");
  for (const abi::Tensor &Tensor : Program.tensors())
    verifySlice(Program, Tensor.slice(), Tensor.name());
  for (const abi::CommandList *List : commandLists(Program))
    for (const abi::Command &Command : List->commands())
      verifyCommand(Program, Command);
}

uint64_t arenaBytes(const abi::Program &Program, abi::Arena Arena) {
  return Arena >= 0 && Arena < Program.arena_bytes_size()
             ? Program.arena_bytes(Arena)
             : 0;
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

} // namespace ingot::runtime
