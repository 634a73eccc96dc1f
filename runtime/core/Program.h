/// \file
/// Reading and checking the compiler's description of a model.

#ifndef INGOT_RUNTIME_CORE_PROGRAM_H
#define INGOT_RUNTIME_CORE_PROGRAM_H

#include "runtime/abi/Kernel.h"
#include "runtime/abi/program.pb.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace ingot::runtime {

/// Decodes the image's program and verifies it.
abi::Program parseProgram(const abi::Image &Image);

/// Throws unless \p Program has this runtime's version, every slice lies inside
/// its arena, and every launch names a kernel.
void verifyProgram(const abi::Program &Program);

uint64_t arenaBytes(const abi::Program &Program, abi::Arena Arena);

std::vector<const abi::CommandList *> commandLists(const abi::Program &Program);

/// Null if the program has no such tensor.
const abi::Tensor *findTensor(const abi::Program &Program, abi::Role Role,
                              std::string_view Name);
/// Like findTensor(), for a tensor that must exist.
const abi::Tensor &getTensor(const abi::Program &Program, abi::Role Role,
                             std::string_view Name);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CORE_PROGRAM_H
