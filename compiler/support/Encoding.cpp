#include "compiler/support/Encoding.h"

#include "compiler/support/Wording.h"

using namespace mlir;

namespace ingot {

std::string encode(Location Loc) { return toText(lineOf(Loc)); }

abi::ElementType encode(Type Element) {
  if (isa<FloatType>(Element))
    return Element.isF32() ? abi::F32
                           : (Element.isF16() ? abi::F16 : abi::BF16);
  if (Element.isSignlessInteger(1))
    return abi::BOOL;
  if (Element.isUnsignedInteger())
    return abi::U8;
  return Element.isInteger(32) ? abi::I32 : abi::I64;
}

void encode(exec::SliceAttr Slice, abi::Slice &Out) {
  static_assert(static_cast<int>(exec::Arena::Prediction) ==
                abi::Arena_ARRAYSIZE);
  // No process both trains and predicts.
  Out.set_arena(Slice.getArena() == exec::Arena::Prediction
                    ? abi::TEMPORARY
                    : static_cast<abi::Arena>(Slice.getArena()));
  Out.set_offset(Slice.getOffset());
  Out.set_bytes(Slice.getBytes());
  Out.mutable_steps()->Assign(Slice.getSteps().begin(), Slice.getSteps().end());
}

} // namespace ingot
