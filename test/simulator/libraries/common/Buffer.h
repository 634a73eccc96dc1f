/// \file
/// The device memory that a library's call is given.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_BUFFER_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_BUFFER_H

#include "test/simulator/libraries/common/Refusal.h"

#include <cstdint>
#include <span>

namespace ingot::sim {

struct Buffer {
  const char *Name;
  uint64_t Address, Size;
  bool Written;
};

/// Refuses the call with \p Invalid if a written buffer overlaps any other.
template <typename Status>
void checkApart(std::span<const Buffer> All, Status Invalid) {
  for (const Buffer &A : All)
    for (const Buffer &B : All)
      if (&A != &B && A.Written && A.Address < B.Address + B.Size &&
          B.Address < A.Address + A.Size)
        refuse(Invalid, A.Name, " overlaps ", B.Name);
}

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_BUFFER_H
