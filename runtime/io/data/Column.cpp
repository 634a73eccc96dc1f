#include "runtime/io/data/Column.h"

#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"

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

const Column &findColumn(std::span<const Column> Columns,
                         std::string_view Input) {
  for (const Column &Each : Columns)
    if (Each.input().name() == Input)
      return Each;
  return Columns.front();
}

} // namespace ingot::runtime
