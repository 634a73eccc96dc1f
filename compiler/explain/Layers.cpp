#include "compiler/explain/Layers.h"

#include "compiler/analysis/Cohorts.h"
#include "compiler/analysis/Launches.h"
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

static bool isWithin(Operation *Inner, Operation *Outer) {
  StringRef Path = layerOf(Inner->getLoc()), Around = layerOf(Outer->getLoc());
  return Path != Around && liesIn(Path, Around);
}

/// A value belongs to the layer of its op. But a view or a rounding stays with
/// its operand, and so does what the kernel makes of an inner layer's result,
/// as with an activation. Of several such layers it takes the last.
static void markOrigins(FusionOp Fusion) {
  DenseMap<Value, Operation *> Owners;
  for (Operation &Op : Fusion.getBody()->without_terminator()) {
    Operation *Owner = &Op;
    for (Value Operand : Op.getOperands())
      if (Operation *Source = Owners.lookup(Operand);
          Source && Source->getNumOperands() != 0 &&
          (isa<CastOp, CopyOp, ReshapeOp>(Op) ||
           (isa<Inlinable>(Op) && isWithin(Source, &Op))) &&
          (Owner == &Op || Owner->isBeforeInBlock(Source)))
        Owner = Source;
    for (Value Result : Op.getResults())
      Owners[Result] = Owner;
  }
  Operation *Yield = Fusion.getBody()->getTerminator();
  Fusion->setLoc(withOrigins(
      Fusion.getLoc(), llvm::map_to_vector(Yield->getOperands(), [&](Value V) {
        return Owners.at(V)->getLoc();
      })));
}

void markOrigins(ModuleOp Module) {
  Module.walk([](FusionOp Fusion) { markOrigins(Fusion); });
}

/// Some kernels of the backward pass run ahead of it: elementwise work that
/// leaves only scalars or globals, and what joins a cohort since it needs no
/// product.
std::optional<unsigned> findTurn(exec::CommandsOp List,
                                 const WorkTable &Routines) {
  // The contents that follow from a product.
  DenseSet<int64_t> Multiplied;
  for (auto [Time, Launch] : llvm::enumerate(List.getOps<exec::LaunchOp>())) {
    const Work &Kernel = Routines.at(Launch.getKernel());
    RoutineOp Routine = Kernel.Routine;
    bool Follows =
        Kernel.Flops > 0 ||
        llvm::any_of(Launch.getReads().getAsRange<exec::SliceAttr>(),
                     [&](exec::SliceAttr Read) {
                       return Multiplied.contains(Read.getContents());
                     });
    bool Stores = false;
    for (auto [Result, Slice] : llvm::zip_equal(
             Routine.getYielded(), getResultSlices(Launch, Routine))) {
      if (Follows)
        Multiplied.insert(Slice.getContents());
      Stores |=
          Slice.getArena() == exec::Arena::Temporary && countOf(Result) > 1;
    }
    if (phaseOf(Launch.getLoc()) == Phase::Backward &&
        (Stores || Kernel.Flops > 0) &&
        (Follows || !Launch->hasAttr(CohortAttribute)))
      return Time;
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
  // The last micro-batch may have a list of its own, which saves the same.
  std::optional<unsigned> Turn;
  for (auto List : Module.getOps<exec::CommandsOp>()) {
    if (List.getKind() != EntryKind::Train)
      continue;
    for (auto Launch : List.getOps<exec::LaunchOp>())
      Add(Launch.getLoc(), &Layer::Flops,
          Replicas * static_cast<double>(List.getTimes()) *
              Routines.at(Launch.getKernel()).Flops);
    if (Turn)
      continue;
    Turn = findTurn(List, Routines);
    if (!Turn)
      continue;
    for (const Allocation &Each : findTemporaries(List, Routines))
      if (Each.Kind == Holding::Activations && Each.First < *Turn &&
          Each.Last >= *Turn)
        Add(Each.Loc, &Layer::SavedBytes, Each.Bytes);
  }
}

Layer findRemainder(ArrayRef<Layer> Layers) {
  Layer Rest = Layers.front();
  Rest.Path = "(no layer)";
  Rest.Depth = 1;
  for (const Layer &Each : Layers)
    if (Each.Depth == 1) {
      Rest.Parameters -= Each.Parameters;
      Rest.Flops -= Each.Flops;
      Rest.SavedBytes -= Each.SavedBytes;
    }
  return Rest;
}

} // namespace ingot
