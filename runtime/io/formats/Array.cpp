#include "runtime/io/formats/Array.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace ingot::runtime {

void Array::attach(const DataFile &File, size_t HeaderBytes) {
  Path = File.Path;
  Elements = File.Content.part(HeaderBytes);
  if (Shape.empty())
    throw Error("'{}' holds one number, with no axis of samples", Path);
  std::optional<uint64_t> Wanted = arrayBytes(Type, Shape);
  if (!Wanted)
    throw Error("'{}' is damaged: its header gives the shape {}", Path,
                formatShape(Shape));
  size_t Found = Elements.Bytes.size();
  if (!File.IsHead && Found != *Wanted)
    throw Error("'{}' is {}: its header promises {}{}, which is {} bytes, but "
                "{} follow",
                Path, Found < *Wanted ? "truncated" : "too long", nameOf(Type),
                formatShape(Shape), *Wanted, Found);
  if (Shape.front() == 0)
    throw Error("'{}' is empty: it holds no samples", Path);
}

} // namespace ingot::runtime
