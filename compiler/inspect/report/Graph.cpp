#include "compiler/inspect/report/Graph.h"

#include "compiler/inspect/explain/Layers.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Ops.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;
namespace json = llvm::json;

namespace ingot::report {
namespace {

struct Node {
  StringRef Kind, Name;
  Operation *Last;
  llvm::SetVector<size_t> From = {};
  llvm::SetVector<StringRef> Tensors = {};
};

/// Cuts the forward pass into runs of neighbouring ops. Those are in program
/// order, so the graph has no cycle even where a layer is used twice.
class Grapher {
public:
  explicit Grapher(ModuleOp Module);

  json::Array run();

private:
  void findResults(ModuleOp Module);
  bool isLeaf(StringRef Path) const {
    return !Path.empty() && !Outer.contains(Path);
  }
  bool isShown(Operation &Op);
  Node &place(Operation &Op);
  void visit(Operation &Op);

  GradOp Grad;
  /// The sums that are reported, with each metric's name.
  DenseMap<Operation *, StringRef> Results;
  DenseSet<Location> ResultPlaces;
  DenseSet<StringRef> Outer;
  DenseSet<Value> Varying;
  /// The parameters and state behind each value that is in no node.
  DenseMap<Value, llvm::SetVector<StringRef>> Behind;
  DenseMap<Operation *, size_t> NodeOf;
  std::vector<Node> Nodes;
  /// The node that the next op may join.
  std::optional<size_t> Open;
};

} // namespace

Grapher::Grapher(ModuleOp Module) {
  findResults(Module);
  if (!Grad)
    return;
  for (Operation &Op : *Grad.getBody())
    for (auto [Length, Letter] : llvm::enumerate(layerOf(Op.getLoc())))
      if (Letter == '.')
        Outer.insert(layerOf(Op.getLoc()).take_front(Length));
  for (auto [Inside, Given] :
       llvm::zip_equal(Grad.getBody()->getArguments(), Grad.getParameters()))
    if (auto Read = Given.getDefiningOp<ReadOp>())
      Behind[Inside].insert(Read.getGlobal());
}

void Grapher::findResults(ModuleOp Module) {
  llvm::StringMap<StringRef> Names;
  for (auto Mean : Module.getOps<exec::MeanOp>())
    Names[GlobalOp::getSymbolFor(Role::Report, Mean.getSum())] = Mean.getName();
  Module.walk([&](WriteOp Write) {
    auto Name = Names.find(Write.getGlobal());
    auto Source = Write.getValue().getDefiningOp<GradOp>();
    if (Name == Names.end() || !Source)
      return;
    Grad = Source;
    Value Sum = Grad.getBody()->getTerminator()->getOperand(
        cast<OpResult>(Write.getValue()).getResultNumber());
    if (Operation *Op = Sum.getDefiningOp()) {
      Results[Op] = Name->second.empty() ? "loss" : Name->second;
      ResultPlaces.insert(Op->getLoc());
    }
  });
}

/// The input that \p Op reads, or nothing.
static StringRef inputOf(Operation &Op) {
  auto Read = dyn_cast<ReadOp>(Op);
  StringRef Symbol = Read ? Read.getGlobal() : "";
  return Symbol.consume_front(GlobalOp::getSymbolFor(Role::Input, "")) ? Symbol
                                                                       : "";
}

/// What is the same for every batch is left out, unless it is a layer's work.
bool Grapher::isShown(Operation &Op) {
  if (!inputOf(Op).empty() || isa<RandomOp>(Op) ||
      llvm::any_of(Op.getOperands(),
                   [&](Value V) { return Varying.contains(V); })) {
    Varying.insert_range(Op.getResults());
    return true;
  }
  return Results.contains(&Op) ||
         llvm::any_of(
             Op.getOperands(),
             [&](Value V) { return NodeOf.contains(V.getDefiningOp()); }) ||
         (isLeaf(layerOf(Op.getLoc())) && Op.getNumOperands() != 0 &&
          countOf(Op.getResult(0)) > 1);
}

Node &Grapher::place(Operation &Op) {
  if (StringRef Input = inputOf(Op); !Input.empty()) {
    NodeOf[&Op] = Nodes.size();
    return Nodes.emplace_back(Node{"input", Input, &Op});
  }

  StringRef Path = layerOf(Op.getLoc());
  bool IsLayer = isLeaf(Path) && !ResultPlaces.contains(Op.getLoc());
  bool Joins = Open && (IsLayer ? Nodes[*Open].Kind == "layer" &&
                                      Nodes[*Open].Name == Path
                                : Nodes[*Open].Last->getLoc() == Op.getLoc());
  if (!Joins) {
    Open = Nodes.size();
    Nodes.push_back({IsLayer ? "layer" : "call", IsLayer ? Path : "", &Op});
  }
  NodeOf[&Op] = *Open;
  Node &Into = Nodes[*Open];
  Into.Last = &Op;
  if (auto Result = Results.find(&Op); Result != Results.end()) {
    Into.Kind = "result";
    Into.Name = Result->second;
    Open.reset();
  }
  return Into;
}

void Grapher::visit(Operation &Op) {
  llvm::SetVector<StringRef> Tensors;
  for (Value Operand : Op.getOperands())
    Tensors.insert_range(Behind.lookup(Operand));
  // Only the symbols of parameters and model state have no role in them.
  if (auto Read = dyn_cast<ReadOp>(Op); Read && !Read.getGlobal().contains('$'))
    Tensors.insert(Read.getGlobal());
  if (!isShown(Op)) {
    for (Value Result : Op.getResults())
      Behind[Result] = Tensors;
    return;
  }
  // The cast that a `metric` line implies is no work of the model's.
  if (isa<CastOp>(Op) && ResultPlaces.contains(Op.getLoc()) &&
      !Results.contains(&Op))
    if (auto Source = NodeOf.find(Op.getOperand(0).getDefiningOp());
        Source != NodeOf.end()) {
      NodeOf.insert({&Op, Source->second});
      return;
    }
  Node &Into = place(Op);
  for (StringRef Tensor : Tensors)
    if (Into.Kind != "layer" || Tensor.rsplit('.').first != Into.Name)
      Into.Tensors.insert(Tensor);
  for (Value Operand : Op.getOperands())
    if (auto Source = NodeOf.find(Operand.getDefiningOp());
        Source != NodeOf.end() && &Nodes[Source->second] != &Into)
      Into.From.insert(Source->second);
}

json::Array Grapher::run() {
  json::Array Described;
  if (!Grad)
    return Described;
  DenseSet<Operation *> Needed(llvm::from_range,
                               llvm::make_first_range(Results));
  for (Operation &Op : llvm::reverse(*Grad.getBody()))
    if (Needed.contains(&Op))
      for (Value Operand : Op.getOperands())
        Needed.insert(Operand.getDefiningOp());
  // Inputs are first, so that none comes amid the ops of its reader.
  for (bool Inputs : {true, false})
    for (Operation &Op : *Grad.getBody())
      if (Needed.contains(&Op) && inputOf(Op).empty() != Inputs)
        visit(Op);

  for (const Node &Each : Nodes) {
    Location Loc = Each.Last->getLoc();
    Described.push_back(json::Object{
        {"kind", Each.Kind},
        {"name", toText(Each.Name)},
        {"layer", toText(Each.Kind == "input" ? "" : layerOf(Loc))},
        {"line", toText(lineOf(Loc))},
        {"type", formatType(getOutput(*Each.Last))},
        {"from", json::Array(Each.From)},
        {"tensors", json::Array(llvm::map_range(Each.Tensors, toText))}});
  }
  return Described;
}

json::Array describeGraph(ModuleOp Module) { return Grapher(Module).run(); }

} // namespace ingot::report
