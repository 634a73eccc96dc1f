#include "runtime/trainer/checkpoint/UnusedWeights.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ingot::runtime {

/// Vectors are often equal by chance, unless they are stored once.
static bool isCopy(const StoredTensor &First, const StoredTensor &Second) {
  return (First.Shape.size() >= 2 || First.Runs.front().Bytes.data() ==
                                         Second.Runs.front().Bytes.data()) &&
         First.equals(Second);
}

/// Whether \p Holds is true of each element, given its row and column in the
/// last two axes.
static bool allOf(const StoredTensor &Tensor, const auto &Holds) {
  const std::vector<int64_t> &Shape = Tensor.Shape;
  if (!Tensor.Type || Tensor.bytes() == 0)
    return false;
  size_t Columns = Shape.empty() ? 1 : Shape.back();
  size_t Rows = Shape.size() < 2 ? 1 : Shape[Shape.size() - 2];
  size_t RowBytes = Columns * sizeOf(*Tensor.Type);
  std::vector<double> Values(Columns);
  // Each read unmaps the pages around it, so it takes many rows.
  size_t Size = Tensor.bytes(), Many = SharedBytes::Piece / RowBytes + 1;
  std::vector<std::byte> Stored;
  for (size_t Row = 0; Row * RowBytes < Size; ++Row) {
    if (Row % Many == 0) {
      Stored.resize(std::min(Many * RowBytes, Size - Row * RowBytes));
      Tensor.read(Row * RowBytes, Stored);
    }
    convert(*Tensor.Type, &Stored[Row % Many * RowBytes], DataType::F64,
            reinterpret_cast<std::byte *>(Values.data()), Columns);
    for (size_t Column = 0; Column < Columns; ++Column)
      if (!Holds(Values[Column], Row % Rows, Column))
        return false;
  }
  return true;
}

/// Under any name, as in GPT-2's `attn.bias`.
static bool isCausalMask(const StoredTensor &Tensor) {
  const std::vector<int64_t> &Shape = Tensor.Shape;
  return Shape.size() >= 2 && Shape.back() > 1 &&
         Shape.back() == Shape[Shape.size() - 2] &&
         allOf(Tensor, [](double Value, size_t Row, size_t Column) {
           return Value == (Column <= Row ? 1 : 0);
         });
}

/// Safetensors does not say which tensors were learned. These are the buffers
/// that PyTorch's models are known to save and no forward pass depends on, or
/// that follow from a model's constants.
static bool isBuffer(const std::string &Name, const StoredTensor &Tensor) {
  constexpr std::array<std::string_view, 4> Known = {
      "num_batches_tracked", "position_ids", "token_type_ids", "inv_freq"};
  std::string_view Last = split(Name, '.').back();
  auto Masks = [](double Value, size_t, size_t) {
    return Value == 0 || Value == 1 || Value <= -1e3;
  };
  return std::ranges::count(Known, Last) != 0 || isCausalMask(Tensor) ||
         (Last.find("mask") != std::string_view::npos && allOf(Tensor, Masks));
}

static std::string familyOf(const std::string &Name) {
  std::vector<std::string_view> Parts = split(Name, '.');
  std::ranges::replace_if(Parts, isLayerNumber, "*");
  return fmt::to_string(fmt::join(Parts, "."));
}

void UnusedWeights::add(
    const WeightSource &Source,
    const std::function<bool(const std::string &)> &Excuses) {
  // By whether they are harmless, and by family: each member's own line.
  std::map<std::pair<bool, std::string>, std::vector<std::string>> Families;
  for (const auto &Named : Source.Unused) {
    const std::string &Name = Named.first;
    auto Twin =
        std::ranges::find_if(Source.Used.Tensors, [&](const auto &Used) {
          return isCopy(Named.second, Used.second);
        });
    bool IsCopy = Twin != Source.Used.Tensors.end();
    bool IsHarmless = IsCopy || isBuffer(Name, Named.second);
    if (!IsHarmless && (Excuses(Name) || Excuses(Source.Renamed.at(Name))))
      IsHarmless = AnyExcused = true;
    Families[{IsHarmless, familyOf(Name)}].push_back(
        IsCopy ? fmt::format("{} (a copy of {})", Name, Twin->first) : Name);
  }
  for (const auto &[Key, Members] : Families)
    (Key.first ? Harmless : Missed)
        .push_back(
            Members.size() == 1
                ? Members.front()
                : fmt::format("{} ({} tensors)", Key.second, Members.size()));
}

} // namespace ingot::runtime
