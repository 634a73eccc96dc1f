#include "compiler/training/step/InputUses.h"

#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {
namespace {

/// Finds the nearest weights along the paths of a graph.
class Layers {
public:
  Layers(Block &Graph, const Findings &Found);

  /// The first layers that \p Input passes through and, where it reaches a
  /// loss with none between, as a label does, the last layers before that loss.
  std::set<std::string> around(Value Input) const;

private:
  void collect(Value Root, std::set<std::string> &Names) const;
  /// Whether \p Op gives each element of its sample a weight of its own.
  bool isLayer(Operation *Op) const;

  Block &Graph;
  DenseMap<Value, const Persistent *> Weights;
  DenseSet<Value> Losses;
  /// The values that depend on an input, and those that depend on weights.
  DenseSet<Value> Sampled, Learned;
};

} // namespace

static bool readsInput(Operation &Op) {
  auto Read = dyn_cast<ReadOp>(Op);
  return Read && getPrefixedRole(Read) == Role::Input;
}

Layers::Layers(Block &Graph, const Findings &Found) : Graph(Graph) {
  for (const Slot &Each : Found.Slots)
    if (Each.Tensor->Role != Role::State) {
      Weights[Each.Old] = Each.Tensor;
      Learned.insert(Each.Old);
    }
  for (const Term &Each : Found.Terms)
    if (Each.Name.empty())
      Losses.insert(Each.Values);
  for (Operation &Op : Graph) {
    if (readsInput(Op))
      Sampled.insert(Op.getResult(0));
    for (DenseSet<Value> *Set : {&Sampled, &Learned})
      if (llvm::any_of(Op.getOperands(),
                       [&](Value V) { return Set->contains(V); }))
        Set->insert_range(Op.getResults());
  }
}

bool Layers::isLayer(Operation *Op) const {
  return isa<MatmulOp, ExpertsOp, GatherOp, ConvOp, LoopOp>(Op) &&
         llvm::any_of(Op->getOperands(), [&](Value V) {
           return Learned.contains(V) && !Sampled.contains(V);
         });
}

/// Goes back from \p Root as far as the nearest layers, which it includes.
void Layers::collect(Value Root, std::set<std::string> &Names) const {
  llvm::SetVector<Value> Seen;
  Seen.insert(Root);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    Operation *Op = Seen[Next].getDefiningOp();
    if (const Persistent *Tensor = Weights.lookup(Seen[Next]))
      Names.insert(Tensor->Path);
    else if (Op)
      for (Value V : Op->getOperands())
        if (Learned.contains(V) && !(Sampled.contains(V) && isLayer(Op)))
          Seen.insert(V);
  }
}

std::set<std::string> Layers::around(Value Input) const {
  std::set<std::string> Names;
  llvm::SetVector<Value> Reached;
  Reached.insert(Input);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    Value Own = Reached[Next];
    if (Losses.contains(Own))
      collect(Own, Names);
    for (Operation *User : Own.getUsers()) {
      if (User->getBlock() != &Graph)
        continue;
      for (Value V : User->getOperands())
        if (!Sampled.contains(V))
          collect(V, Names);
      if (!isLayer(User))
        Reached.insert_range(User->getResults());
    }
  }
  return Names;
}

/// Follows indices that are an input, or a run of the elements of its samples.
void InputUses::limit(const IndexUse &Lookup) {
  SliceOp Slice;
  Value Whole = Lookup.Indices;
  for (; Whole != skipCopies(Whole);
       Whole = Whole.getDefiningOp()->getOperand(0))
    if (auto Next = Whole.getDefiningOp<SliceOp>()) {
      if (!Next.getInput().getDefiningOp<ReadOp>() ||
          rankOf(Next.getInput()) != 2 || Next.getAxis() != 1 ||
          Next.getStride() != 1)
        return;
      Slice = Next;
    }
  StringRef Input = findSourceInput(Whole);
  if (Input.empty() || !Whole.getDefiningOp<ReadOp>())
    return;
  SmallVector<int64_t> &Room = ByInput[Input.str()].Room;
  Room.resize(std::max<size_t>(Room.size(), 1));
  if (Slice)
    Room.resize(shapeOf(Whole).back(), int64_t{Room.front()});
  MutableArrayRef<int64_t> Limited = Room;
  if (Slice)
    Limited = Limited.slice(Slice.getStart(), Slice.getSize());
  for (int64_t &Ids : Limited)
    Ids = Ids == 0 ? Lookup.Limit : std::min(Ids, Lookup.Limit);
}

void InputUses::find(Block &Graph, const Findings &Found,
                     ArrayRef<Suspect> Suspects) {
  Layers Nearest(Graph, Found);
  for (Operation &Op : Graph)
    if (readsInput(Op))
      ByInput[getTensorName(cast<ReadOp>(Op)).str()].Weights.merge(
          Nearest.around(Op.getResult(0)));
  // A mask may keep an id that is out of range from counting.
  for (const Suspect &Each : Suspects)
    if (!Each.Matters)
      limit(Each.Use);
}

void InputUses::declare(OpBuilder &B, ModuleOp Module) const {
  for (auto Reader : llvm::to_vector(Module.getOps<exec::ReaderOp>())) {
    if (Reader.getValidation() ||
        isa<exec::ArrayFormatAttr, exec::TokensFormatAttr>(Reader.getFormat()))
      continue;
    for (StringRef Input : Reader.getInputs().getAsValueRange<StringAttr>())
      if (auto Found = ByInput.find(Input); Found != ByInput.end())
        exec::InputUseOp::create(
            B, Reader.getLoc(), Input,
            B.getStrArrayAttr(
                llvm::to_vector_of<StringRef>(Found->second.Weights)),
            Found->second.Room);
  }
}

} // namespace ingot::step
