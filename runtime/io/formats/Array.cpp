#include "runtime/io/formats/Array.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace ingot::runtime {

void Array::attach(const DataFile &File, uint64_t Header) {
  Path = File.Path;
  HeaderBytes = Header;
  if (File.size().value_or(Header) < Header)
    throw Error("'{}' is truncated: it ends inside its header", Path);
  if (!File.IsHead)
    Elements = File.Content.part(Header);
  if (Shape.empty())
    throw Error("'{}' holds one number, with no axis of samples", Path);
  std::optional<uint64_t> Wanted = arrayBytes(Type, Shape);
  if (!Wanted)
    throw Error("'{}' is damaged: its header gives the shape {}", Path,
                formatShape(Shape));
  uint64_t Found = File.size() ? *File.size() - Header : *Wanted;
  if (Found != *Wanted)
    throw Error("'{}' is {}: its header promises {}{}, which is {} bytes, but "
                "{} follow",
                Path, Found < *Wanted ? "truncated" : "too long", nameOf(Type),
                formatShape(Shape), *Wanted, Found);
  if (Shape.front() == 0)
    throw Error("'{}' is empty: it holds no samples", Path);
}

Array parseAnyArray(const DataFile &File) {
  return isIdx(asText(File.Content.Bytes)) ? parseIdx(File) : parseNpy(File);
}

} // namespace ingot::runtime
