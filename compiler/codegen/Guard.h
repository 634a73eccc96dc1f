/// \file
/// Reading near the edge of a tensor. A place outside it reads some valid one,
/// which is then dropped, so there is no branch.

#ifndef INGOT_COMPILER_CODEGEN_GUARD_H
#define INGOT_COMPILER_CODEGEN_GUARD_H

#include "compiler/codegen/Index.h"

namespace ingot {

/// Gathers the conditions under which an element exists.
class Guard {
public:
  explicit Guard(IndexTable &Indices) : Indices(Indices) {}

  /// \p Place where it is from 0 up to \p Size, and otherwise a place that is.
  Index within(const Index &Place, int64_t Size);

  Reg apply(Reg Elements, double Otherwise) const {
    return Holds ? choose(Holds, Elements, Otherwise) : Elements;
  }

private:
  IndexTable &Indices;
  Reg Holds;
};

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_GUARD_H
