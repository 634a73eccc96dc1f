#include "frontend/step/Fingerprint.h"

#include "dialects/exec/Ops.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace ingot::frontend {

static uint64_t combine(ArrayRef<uint64_t> Hashes) {
  return llvm::xxh3_64bits(
      ArrayRef(reinterpret_cast<const uint8_t *>(Hashes.data()),
               Hashes.size() * sizeof(uint64_t)));
}

void GraphHasher::abstract(Value V, StringRef Name) {
  Values[V] = llvm::xxh3_64bits(Name);
}

uint64_t GraphHasher::hash(Attribute Any) {
  auto [Known, IsNew] = Attributes.try_emplace(Any);
  if (IsNew && Any) {
    std::string Text;
    llvm::raw_string_ostream(Text) << Any;
    Known->second = llvm::xxh3_64bits(Text);
  }
  return Known->second;
}

uint64_t GraphHasher::hashAlone(Operation *Op) {
  SmallVector<uint64_t> Parts = {
      llvm::xxh3_64bits(Op->getName().getStringRef()),
      hash(Op->getPropertiesAsAttribute())};
  for (Type Result : Op->getResultTypes())
    Parts.push_back(hash(TypeAttr::get(Result)));
  return combine(Parts);
}

uint64_t GraphHasher::hash(Value V) {
  auto Next =
      LastVisited ? std::next(LastVisited->getIterator()) : Graph.begin();
  for (Operation &Op : llvm::make_range(Next, Graph.end())) {
    SmallVector<uint64_t> Parts = {hashAlone(&Op)};
    for (Value Operand : Op.getOperands())
      Parts.push_back(Values.lookup(Operand));
    for (OpResult Result : Op.getResults())
      Values.try_emplace(Result, combine(Parts) + Result.getResultNumber());
    LastVisited = &Op;
  }
  return Values.lookup(V);
}

uint64_t GraphHasher::hashWrite(StringRef Symbol, Value V) {
  return combine({llvm::xxh3_64bits(Symbol), hash(V)});
}

/// Hashes are summed, so that the order of lines does not matter.
static void addModel(Fingerprint &Parts, const Compilation &Shared,
                     int64_t Rows) {
  Reporter Quiet(llvm::nulls());
  Compilation Apart(Shared.Context, Shared.Source, Quiet);
  Apart.Split = {1, Rows, Rows};
  Block Graph;
  Elaborator Model(Apart, Graph, /*Training=*/true, Rows);
  Model.runModel();

  GraphHasher Hasher(Graph);
  DenseSet<Operation *> Counted;
  auto Count = [&](Value V) {
    if (V)
      Counted.insert(V.getDefiningOp());
    return V;
  };
  uint64_t &Loss = Parts["loss"];
  for (const Term &Line : Model.findings().Terms)
    if (Line.Name.empty())
      Loss += combine(
          {Hasher.hash(Count(Line.Values)), Hasher.hash(Count(Line.Mask))});
  for (const Slot &Each : Model.findings().Slots)
    if (Each.Current != Each.Old)
      Loss += Hasher.hashWrite(Each.Tensor->symbol(), Count(Each.Current));

  for (Operation &Op : llvm::reverse(Graph)) {
    if (!Counted.contains(&Op))
      continue;
    llvm::for_each(Op.getOperands(), Count);
    // A read belongs to whichever line came to it first.
    if (auto Layer = dyn_cast<NameLoc>(Op.getLoc());
        Layer && !isa<nn::ReadOp>(Op))
      Parts["layer " + Layer.getName().str()] += Hasher.hashAlone(&Op);
  }
}

void addModel(Fingerprint &Parts, const Compilation &Shared) {
  // Only a model that insists on its number of rows gets past the first.
  for (int64_t Rows : {int64_t{2}, Shared.Split.batch()}) {
    try {
      return addModel(Parts, Shared, Rows);
    } catch (const ModelError &) {
      continue;
    }
  }
  addModel(Parts, Shared, Shared.Split.MicroBatch);
}

void declareFingerprint(OpBuilder &B, Location Loc, const Fingerprint &Parts) {
  SmallVector<NamedAttribute> Named;
  for (const auto &[Part, Hash] : Parts)
    Named.emplace_back(Part, B.getI64IntegerAttr(static_cast<int64_t>(Hash)));
  exec::FingerprintOp::create(B, Loc, B.getDictionaryAttr(Named));
}

} // namespace ingot::frontend
