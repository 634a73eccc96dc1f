#include "runtime/trainer/probe/ValueRange.h"

#include "runtime/engine/core/Program.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace ingot::runtime {

void ValueRange::add(const ValueRange &Later) {
  if (!isBad())
    FirstBad = Count + Later.FirstBad;
  Least = std::min(Least, Later.Least);
  Most = std::max(Most, Later.Most);
  Count += Later.Count;
  NaNs += Later.NaNs;
  Infinities += Later.Infinities;
}

std::string ValueRange::describe() const {
  std::string Text;
  if (Least <= Most)
    Text = Least == Most ? fmt::format("{:.6g}", Least)
                         : fmt::format("from {:.6g} to {:.6g}", Least, Most);
  auto Add = [&](uint64_t Some, const char *What) {
    if (Some == Count && Some != 0)
      Text = Count == 1 ? What : fmt::format("all {}", What);
    else if (Some != 0)
      Text += fmt::format("{}{} of {} {}", Text.empty() ? "" : ", and ", Some,
                          Count, What);
  };
  Add(NaNs, "NaN");
  Add(Infinities, "infinite");
  return Text;
}

ValueRange measureRange(Device &Dev, const abi::Slice &Slice,
                        abi::ElementType Type) {
  constexpr uint64_t PieceBytes = 1 << 22;
  ValueRange Found;
  DataType Element = toDataType(Type);
  if (!isFloat(Element))
    return Found;
  std::vector<std::byte> Piece;
  std::vector<float> Values;
  for (uint64_t Done = 0; Done < Slice.bytes(); Done += PieceBytes) {
    Piece.resize(std::min(PieceBytes, Slice.bytes() - Done));
    Values.resize(Piece.size() / sizeOf(Element));
    Dev.download(Slice.arena(), Slice.offset() + Done, Piece);
    convert(Element, Piece.data(), DataType::F32,
            reinterpret_cast<std::byte *>(Values.data()), Values.size());
    for (float Value : Values) {
      if (std::isfinite(Value)) {
        Found.Least = std::min(Found.Least, Value);
        Found.Most = std::max(Found.Most, Value);
      } else {
        Found.FirstBad = Found.isBad() ? Found.FirstBad : Found.Count;
        ++(std::isnan(Value) ? Found.NaNs : Found.Infinities);
      }
      ++Found.Count;
    }
  }
  return Found;
}

} // namespace ingot::runtime
