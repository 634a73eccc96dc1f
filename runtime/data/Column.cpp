#include "runtime/data/Column.h"

#include "runtime/core/Program.h"
#include "runtime/support/Error.h"

namespace ingot::runtime {

std::span<const int64_t> sampleShape(const abi::Tensor &Input) {
  if (Input.shape().empty())
    throw Error("invalid program: input '{}' has no batch axis", Input.name());
  return shapeOf(Input).subspan(1);
}

Column::Column(std::shared_ptr<const Source> From, size_t Result,
               const abi::Tensor &Input)
    : From(std::move(From)), Result(Result), Input(&Input) {
  for (int64_t Extent : sampleShape(Input))
    Elements *= Extent;
  Bytes = Elements * sizeOf(typeOf(Input));
}

} // namespace ingot::runtime
