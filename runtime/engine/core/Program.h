/// \file
/// Reading and checking the compiler's description of a model.

#ifndef INGOT_RUNTIME_ENGINE_CORE_PROGRAM_H
#define INGOT_RUNTIME_ENGINE_CORE_PROGRAM_H

#include "runtime/abi/Kernel.h"
#include "runtime/abi/program.pb.h"
#include "runtime/support/Tensors.h"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::runtime {

/// Decodes the image's program and verifies it.
abi::Program parseProgram(const abi::Image &Image);

/// Throws unless \p Program has this runtime's version, every slice lies inside
/// its arena, every tensor fills its slice, every launch names a kernel, every
/// matmul's matrices fit their slices, and every collective is waited for
/// before the end of its loop or list.
void verifyProgram(const abi::Program &Program);

uint64_t arenaBytes(const abi::Program &Program, abi::Arena Arena);

/// Throws unless \p Bytes at \p Offset lie inside an arena of \p Size bytes.
void checkInArena(abi::Arena Arena, uint64_t Size, uint64_t Offset,
                  uint64_t Bytes);

std::vector<const abi::CommandList *> commandLists(const abi::Program &Program);

/// The commands of all lists, with each loop's own in its place.
std::vector<const abi::Command *> allCommands(const abi::Program &Program);

/// Whether some replica holds only a share of some tensor.
bool isSharded(const abi::Program &Program);

/// Whether a command of \p List touches \p Tensor.
bool touches(const abi::CommandList &List, const abi::Tensor &Tensor);
/// The same for any of \p Lists.
bool touches(const google::protobuf::RepeatedPtrField<abi::CommandList> &Lists,
             const abi::Tensor &Tensor);

DataType typeOf(const abi::Gemm &Gemm);
DataType resultTypeOf(const abi::Gemm &Gemm);
/// \p Slice as matrices with the shape and layout of the matmul's result.
abi::Matrix resultLike(const abi::Gemm &Gemm, const abi::Slice &Slice);

/// The names of the means that are metrics, in the program's order.
std::vector<std::string> metricNames(const abi::Program &Program);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CORE_PROGRAM_H
