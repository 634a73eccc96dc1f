#include "runtime/engine/core/Executor.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"

namespace ingot::runtime {

Executor::Executor(const abi::Program &Program, std::unique_ptr<Device> Dev,
                   Communicator &Job)
    : Program(Program), Job(Job), Dev(std::move(Dev)) {
  this->Dev->upload(abi::CONSTANT, 0,
                    std::as_bytes(std::span(Program.constants())));
  for (const abi::CommandList *List : commandLists(Program))
    Lists.emplace_back(List, this->Dev->prepare(*List));
}

const abi::Tensor *Executor::find(abi::Role Role, std::string_view Name) const {
  return findTensor(Program, Role, Name);
}

const abi::Tensor &Executor::tensor(abi::Role Role,
                                    std::string_view Name) const {
  return getTensor(Program, Role, Name);
}

static void checkSize(const abi::Tensor &Tensor, size_t Bytes) {
  if (Bytes != Tensor.slice().bytes())
    throw Error("tensor '{}' holds {} bytes, not {}", Tensor.name(),
                Tensor.slice().bytes(), Bytes);
}

void Executor::write(const abi::Tensor &Tensor,
                     std::span<const std::byte> Bytes) {
  checkSize(Tensor, Bytes.size());
  Dev->upload(Tensor.slice().arena(), Tensor.slice().offset(), Bytes);
}

void Executor::read(const abi::Tensor &Tensor, std::span<std::byte> Bytes) {
  checkSize(Tensor, Bytes.size());
  Dev->download(Tensor.slice().arena(), Tensor.slice().offset(), Bytes);
}

PreparedList &Executor::prepared(const abi::CommandList &List) {
  for (auto &[Source, Prepared] : Lists)
    if (Source == &List)
      return *Prepared;
  throw Error("the command list is not one of this program's");
}

void Executor::poisonTemporaries() {
  Dev->fill(abi::TEMPORARY, std::byte{0xff});
}

} // namespace ingot::runtime
