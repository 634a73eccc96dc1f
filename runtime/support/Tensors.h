/// \file
/// What a program says of its tensors, and of the replicas that hold them.

#ifndef INGOT_RUNTIME_SUPPORT_TENSORS_H
#define INGOT_RUNTIME_SUPPORT_TENSORS_H

#include "runtime/abi/program.pb.h"
#include "runtime/support/DataType.h"

#include <span>
#include <string>
#include <string_view>

namespace ingot::runtime {

/// At least 1.
unsigned replicaCount(const abi::Program &Program);

/// Null if the program has no such tensor.
const abi::Tensor *findTensor(const abi::Program &Program, abi::Role Role,
                              std::string_view Name);
/// Like findTensor(), for a tensor that must exist.
const abi::Tensor &getTensor(const abi::Program &Program, abi::Role Role,
                             std::string_view Name);

DataType toDataType(abi::ElementType Type);
DataType typeOf(const abi::Tensor &Tensor);
std::span<const int64_t> shapeOf(const abi::Tensor &Tensor);
/// The size of the whole tensor, even if its slice holds only a share.
uint64_t logicalBytes(const abi::Tensor &Tensor);
/// "f32[10, 256]".
std::string describeType(const abi::Tensor &Tensor);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_TENSORS_H
