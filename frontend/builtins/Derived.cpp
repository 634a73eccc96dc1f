/// \file
/// What the compiler knows of a tensor beyond its elements.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"

using namespace mlir;

namespace ingot::frontend {

static Object grad(BuiltinCall &C) {
  return C.E.differentiate(toFloats(C.E, C[0]), C[1], C.Where);
}

static Object usedRows(BuiltinCall &C) {
  Value Used = C.E.findUsedRows();
  return Used ? Object(Used) : Object();
}

static Object length(BuiltinCall &C) {
  Value Length = C.E.findLength(C[0].Value.tensor());
  if (!Length)
    C[0].failExpected(
        "an input whose length varies, as in 'input ids: i32[<=64]'");
  return Length;
}

std::vector<Builtin> getDerivedBuiltins() {
  return {
      /// (t, x): The gradient of `sum(t)` for the tensor `x`. A loss may use
      /// it. See [Gradients](../gradients.md).
      {"grad", {"t", "x"}, 2, grad},
      /// (x): Each sample's own length, as `i64`, in an input whose [length
      /// varies](../lengths.md).
      {"length", {"x"}, 1, length},
      {"_used_rows", {}, 0, usedRows},
  };
}

} // namespace ingot::frontend
