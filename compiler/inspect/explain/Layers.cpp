#include "compiler/inspect/explain/Layers.h"

#include "compiler/analysis/Launches.h"
#include "compiler/budget/Footprint.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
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

// A matmul of flattened rows is reshaped back, but that reshape is gone if the
// next layer starts with another.
Type getOutput(Operation &Last) {
  RankedTensorType Result = typeOf(Last.getResult(0));
  auto Matmul = dyn_cast<MatmulOp>(Last);
  auto Flat = Matmul ? Matmul.getLhs().getDefiningOp<ReshapeOp>() : nullptr;
  if (!Flat || Result.getRank() != 2)
    return Result;
  Shape Sizes(shapeOf(Flat->getOperand(0)));
  if (Sizes.size() < 2 || Sizes.back() != shapeOf(Matmul.getLhs()).back())
    return Result;
  Sizes.back() = Result.getShape().back();
  return Result.clone(Sizes);
}

std::vector<Layer> findLayers(ModuleOp Module) {
  // In order of first appearance. `h.0` need not lie in a layer `h`.
  llvm::MapVector<StringRef, Layer> Found;
  Found[""];
  auto Visit = [&](Location Loc) {
    StringRef Path = layerOf(Loc);
    Found[Path].Path = Path;
  };
  SmallVector<Operation *> Forward;
  SmallVector<std::pair<Location, Type>> Parameters;
  auto AddTensor = [&](auto Tensor) {
    if (llvm::is_contained({Role::Parameter, Role::Frozen}, Tensor.getRole()))
      Parameters.emplace_back(Tensor.getLoc(), Tensor.getType());
  };
  Module.walk([&](Operation *Op) {
    if (isa<GradOp>(Op->getParentOp() ? Op->getParentOp() : Op) &&
        !isa<YieldOp>(Op)) {
      Visit(Op->getLoc());
      Forward.push_back(Op);
    } else if (isInStep(Op)) {
      for (Location Part : locateParts(Op))
        if (phaseOf(Part) == Phase::Forward)
          Visit(Part);
    }
  });
  llvm::for_each(Module.getOps<GlobalOp>(), AddTensor);
  llvm::for_each(Module.getOps<exec::TensorOp>(), AddTensor);
  llvm::for_each(llvm::make_first_range(Parameters), Visit);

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
  for (auto [Loc, Tensor] : Parameters)
    Update(Loc, [&](Layer &Each) {
      Each.Parameters += cast<ShapedType>(Tensor).getNumElements();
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

/// Some kernels of the backward pass run ahead of it: elementwise work that
/// leaves only scalars or globals, and what joins a horizontal group since it
/// needs no matmul.
std::optional<unsigned> findBackwardStart(exec::CommandsOp List,
                                          const WorkTable &Routines) {
  // The contents that follow from a matmul.
  DenseSet<int64_t> Multiplied;
  SmallVector<exec::LaunchOp> Launches = listLaunches(List);
  for (auto [Time, Launch] : llvm::enumerate(Launches)) {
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
        (Follows || !Launch->hasAttr(ConcurrentAttribute)))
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
  for (auto List : Module.getOps<exec::CommandsOp>()) {
    if (List.getKind() != EntryKind::Train)
      continue;
    for (exec::LaunchOp Launch : listLaunches(List))
      Add(Launch.getLoc(), &Layer::Flops,
          Replicas * static_cast<double>(countRuns(Launch)) *
              Routines.at(Launch.getKernel()).Flops);
    std::optional<unsigned> Start = findBackwardStart(List, Routines);
    if (!Start)
      continue;
    for (const Allocation &Each : findTemporaries(List, Routines))
      if (Each.Kind == Holding::Activations && Each.First < *Start &&
          Each.Last >= *Start)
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
