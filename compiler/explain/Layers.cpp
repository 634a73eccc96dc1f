#include "compiler/explain/Layers.h"

#include "compiler/analysis/Cohorts.h"
#include "compiler/budget/Footprint.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Wording.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

static StringRef parentOf(StringRef Path) {
  size_t Dot = Path.rfind('.');
  return Path.take_front(Dot == StringRef::npos ? 0 : Dot);
}

/// Visits \p Path and each path that it lies in, the empty one last.
static void forPrefixes(StringRef Path, function_ref<void(StringRef)> Visit) {
  for (; !Path.empty(); Path = parentOf(Path))
    Visit(Path);
  Visit("");
}

// A product of flattened rows is reshaped back, but that reshape is gone if the
// next layer starts with another.
Type getOutput(Operation &Last) {
  RankedTensorType Result = typeOf(Last.getResult(0));
  auto Product = dyn_cast<MatmulOp>(Last);
  auto Flat = Product ? Product.getLhs().getDefiningOp<ReshapeOp>() : nullptr;
  if (!Flat || Result.getRank() != 2)
    return Result;
  Shape Sizes(shapeOf(Flat->getOperand(0)));
  if (Sizes.size() < 2 || Sizes.back() != shapeOf(Product.getLhs()).back())
    return Result;
  Sizes.back() = Result.getShape().back();
  return Result.clone(Sizes);
}

std::vector<Layer> findLayers(ModuleOp Module) {
  // In order of first appearance. `h.0` need not lie in a layer `h`.
  llvm::MapVector<StringRef, Layer> Found;
  Found[""];
  auto Visit = [&](Operation &Op) {
    StringRef Path = layerOf(Op.getLoc());
    Found[Path].Path = Path;
  };
  SmallVector<Operation *> Forward;
  Module.walk([&](GradOp Grad) {
    for (Operation &Op : Grad.getBody()->without_terminator()) {
      Visit(Op);
      Forward.push_back(&Op);
    }
  });
  auto Parameters =
      llvm::make_filter_range(Module.getOps<GlobalOp>(), [](GlobalOp Global) {
        return llvm::is_contained({Role::Parameter, Role::Frozen},
                                  Global.getRole());
      });
  for (GlobalOp Global : Parameters)
    Visit(*Global);

  auto Update = [&](Location Loc, function_ref<void(Layer &)> Change) {
    forPrefixes(layerOf(Loc), [&](StringRef Path) {
      if (auto *Each = Found.find(Path); Each != Found.end())
        Change(Each->second);
    });
  };
  for (Operation *Op : Forward)
    Update(Op->getLoc(), [&](Layer &Each) {
      if (!Each.Path.empty())
        Each.Output = getOutput(*Op);
    });
  for (GlobalOp Global : Parameters)
    Update(Global.getLoc(), [&](Layer &Each) {
      Each.Parameters += cast<ShapedType>(Global.getType()).getNumElements();
    });

  // A layer sorts by where it and each layer around it first appear.
  DenseMap<StringRef, size_t> Firsts;
  std::vector<std::pair<SmallVector<size_t>, Layer *>> Order;
  for (auto &[Path, Each] : Found) {
    SmallVector<size_t> Key;
    forPrefixes(Path, [&](StringRef Outer) {
      if (Found.contains(Outer))
        Key.push_back(Firsts.try_emplace(Outer, Firsts.size()).first->second);
    });
    std::ranges::reverse(Key);
    Each.Depth = Key.size() - 1;
    Order.emplace_back(std::move(Key), &Each);
  }
  llvm::sort(Order, llvm::less_first());
  std::vector<Layer> Layers;
  for (Layer *Each : llvm::make_second_range(Order))
    Layers.push_back(std::move(*Each));
  return Layers;
}

bool markBackwardPass(ModuleOp Module) {
  bool Any = false;
  for (auto Entry : Module.getOps<EntryOp>()) {
    bool Turned = false;
    for (Operation &Op : *Entry.getBody()) {
      if (Turned)
        Op.setLoc(inPhase(Op.getLoc(), Phase::Backward));
      Turned |= isa<TurnOp>(Op);
    }
    Any |= Turned;
  }
  return Any;
}

std::optional<unsigned> findTurn(exec::CommandsOp List,
                                 const WorkTable &Routines) {
  unsigned Time = 0;
  bool Multiplied = false;
  for (auto Launch : List.getOps<exec::LaunchOp>()) {
    RoutineOp Routine = Routines.at(Launch.getKernel()).Routine;
    // A kernel of scalars may have been moved ahead of the forward pass.
    if (phaseOf(Launch.getLoc()) == Phase::Backward &&
        (!Launch->hasAttr(CohortAttribute) || Multiplied) &&
        llvm::any_of(Routine.getYielded(),
                     [](Value Result) { return countOf(Result) > 1; }))
      return Time;
    Multiplied |= Routines.at(Launch.getKernel()).Flops > 0;
    ++Time;
  }
  return std::nullopt;
}

void addCosts(MutableArrayRef<Layer> Layers, ModuleOp Module) {
  DenseMap<StringRef, Layer *> ByPath;
  for (Layer &Each : Layers)
    ByPath[Each.Path] = &Each;
  auto Add = [&](Location Loc, auto Layer::*Field, auto Amount) {
    forPrefixes(layerOf(Loc), [&](StringRef Path) {
      if (Layer *Each = ByPath.lookup(Path))
        Each->*Field += Amount;
    });
  };

  WorkTable Routines = countWork(Module);
  auto Replicas =
      static_cast<double>(exec::SettingsOp::of(Module).getReplicas());
  for (auto List : Module.getOps<exec::CommandsOp>()) {
    if (List.getKind() != EntryKind::Train)
      continue;
    for (auto Launch : List.getOps<exec::LaunchOp>())
      Add(Launch.getLoc(), &Layer::Flops,
          Replicas * static_cast<double>(List.getTimes()) *
              Routines.at(Launch.getKernel()).Flops);
    std::optional<unsigned> Turn = findTurn(List, Routines);
    if (!Turn)
      continue;
    for (const Allocation &Each : findTemporaries(List, Routines))
      if (Each.Kind == Holding::Activations && Each.First < *Turn &&
          Each.Last >= *Turn)
        Add(Each.Loc, &Layer::SavedBytes, Each.Bytes);
  }
}

} // namespace ingot
