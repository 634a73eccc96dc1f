#include "runtime/support/Tensors.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace ingot::runtime {

unsigned replicaCount(const abi::Program &Program) {
  return std::max(1U, Program.recipe().replicas());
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

DataType toDataType(abi::ElementType Type) {
  switch (Type) {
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
    throw Error("invalid program: {} is no element type",
                static_cast<int>(Type));
  }
}

DataType typeOf(const abi::Tensor &Tensor) { return toDataType(Tensor.type()); }

std::span<const int64_t> shapeOf(const abi::Tensor &Tensor) {
  return {Tensor.shape().data(), static_cast<size_t>(Tensor.shape_size())};
}

uint64_t logicalBytes(const abi::Tensor &Tensor) {
  if (auto Bytes = arrayBytes(typeOf(Tensor), shapeOf(Tensor)))
    return *Bytes;
  throw Error("invalid program: '{}' is {}", Tensor.name(),
              describeType(Tensor));
}

std::string describeType(const abi::Tensor &Tensor) {
  return fmt::format("{}{}", nameOf(typeOf(Tensor)),
                     formatShape(shapeOf(Tensor)));
}

} // namespace ingot::runtime
