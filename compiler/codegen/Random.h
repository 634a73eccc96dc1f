/// \file
/// The code of nn.random.

#ifndef INGOT_COMPILER_CODEGEN_RANDOM_H
#define INGOT_COMPILER_CODEGEN_RANDOM_H

#include "compiler/codegen/Code.h"

namespace ingot {

/// \p Position is the element's place plus the op's offset.
Reg emitRandom(nn::Distribution Kind, Reg Seed, Reg Stream, Reg Draw,
               Reg Position);

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_RANDOM_H
