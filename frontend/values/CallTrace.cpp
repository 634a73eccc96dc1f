#include "frontend/values/CallTrace.h"

#include "frontend/values/Printing.h"
#include "llvm/Support/xxhash.h"

#include <bit>

using namespace mlir;

namespace ingot::frontend {

uint64_t combineHashes(StringRef Kind, ArrayRef<uint64_t> Parts) {
  static_assert(std::endian::native == std::endian::little);
  SmallString<128> Bytes(Kind);
  Bytes.push_back('\0');
  Bytes += StringRef(reinterpret_cast<const char *>(Parts.data()),
                     Parts.size() * sizeof(uint64_t));
  return llvm::xxh3_64bits(Bytes.str());
}

uint64_t CallTrace::hash(const Object &Value,
                         SmallVectorImpl<Origin> *Inputs) const {
  if (Value.tensor() && Inputs)
    Inputs->push_back(Value.From);
  if (Value.tensor())
    return Inputs ? 0 : hash(Value.From);
  if (const List *Items = Value.list())
    return combineHashes(
        "list", llvm::map_to_vector(Items->Items, [&](const Object &Item) {
          return hash(Item, Inputs);
        }));
  if (const Record *Fields = Value.record()) {
    uint64_t Sum = 0;
    for (auto [Name, Item] :
         llvm::zip_equal(Fields->Names, Fields->Values.list()->Items))
      Sum += combineHashes(*Name.first.Characters, hash(Item, Inputs));
    return combineHashes("record", Sum);
  }
  if (Value.isNumber()) {
    bool IsWhole =
        !Value.is<double>() || (std::abs(Value.real()) < 0x1p63 &&
                                Value.real() == std::trunc(Value.real()));
    if (!IsWhole)
      return combineHashes("real", std::bit_cast<uint64_t>(Value.real()));
    return combineHashes("integer", Value.is<double>()
                                        ? static_cast<int64_t>(Value.real())
                                        : Value.integer());
  }
  if (const auto *String = Value.getIf<Text>()) {
    String->markUsed();
    return combineHashes("text", llvm::xxh3_64bits(String->asTemplate()));
  }
  if (const auto *Element = Value.getIf<Type>())
    return combineHashes("type", llvm::xxh3_64bits(printType(*Element)));
  return combineHashes(Value.isNone() ? "none" : "other", {});
}

uint64_t CallTrace::hash(const Object &Value) const {
  return hash(Value, nullptr);
}

Origin CallTrace::add(StringRef What, ArrayRef<Operand> Operands,
                      std::string Layer) {
  Node New{.Inputs = {}, .Layer = std::move(Layer)};
  for (const auto &[Name, Value] : Operands) {
    New.Hash += combineHashes(Name, hash(Value));
    New.Alone += combineHashes(Name, hash(Value, &New.Inputs));
  }
  New.Hash = combineHashes(What, New.Hash);
  New.Alone = combineHashes(What, New.Alone);
  Nodes.push_back(std::move(New));
  return Nodes.size() - 1;
}

void CallTrace::distinguish(Origin Draw) {
  uint64_t &Hash = Nodes[Draw].Hash;
  if (uint64_t Earlier = Draws[Hash]++)
    Hash = combineHashes("again", {Hash, Earlier});
}

Object CallTrace::mark(Object Value, Origin Source) {
  Value.From = Source;
  if (!Value.list() || !Value.holdsTensor())
    return Value;
  List Marked = *Value.list();
  Marked.Storage = std::make_shared<std::vector<Object>>(Marked.Items.vec());
  Marked.Items = *Marked.Storage;
  for (auto [Place, Item] : llvm::enumerate(*Marked.Storage)) {
    Nodes.push_back({.Hash = combineHashes("item", {hash(Source), Place}),
                     .Inputs = {Source},
                     .Layer = {}});
    Item = mark(Item, Nodes.size() - 1);
  }
  return std::make_shared<const List>(std::move(Marked));
}

std::map<std::string, uint64_t>
CallTrace::hashLayers(ArrayRef<Origin> Roots) const {
  std::vector<bool> Needed(Nodes.size());
  for (Origin Root : Roots)
    Needed[Root] = true;
  std::map<std::string, uint64_t> Layers;
  for (size_t Place : llvm::reverse(llvm::seq(Nodes.size()))) {
    if (!Needed[Place])
      continue;
    const Node &Each = Nodes[Place];
    for (Origin Input : Each.Inputs)
      Needed[Input] = true;
    if (!Each.Layer.empty())
      Layers[Each.Layer] += Each.Alone;
  }
  return Layers;
}

} // namespace ingot::frontend
