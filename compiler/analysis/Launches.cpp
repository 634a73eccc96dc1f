#include "compiler/analysis/Launches.h"

#include "compiler/support/Labels.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ingot {

SmallVector<exec::LaunchOp> listLaunches(Operation *List) {
  SmallVector<exec::LaunchOp> Launches;
  List->walk([&](exec::LaunchOp Launch) {
    if (!isa<exec::GemmOp>(Launch->getParentOp()))
      Launches.push_back(Launch);
  });
  return Launches;
}

int64_t countRuns(Operation *Op) {
  int64_t Runs = 1;
  while ((Op = Op->getParentOp()))
    Runs *= llvm::TypeSwitch<Operation *, int64_t>(Op)
                .Case<nn::LoopOp, exec::LoopOp>(
                    [](auto Loop) { return Loop.getTimes(); })
                .Default([](Operation *) { return 1; });
  return Runs;
}

SmallVector<exec::SliceAttr> getResultSlices(exec::LaunchOp Launch,
                                             nn::RoutineOp Routine) {
  SmallVector<exec::SliceAttr> Slices;
  unsigned Written = 0, Updated = 0;
  for (unsigned Result : llvm::seq<unsigned>(Routine.getYielded().size()))
    Slices.push_back(cast<exec::SliceAttr>(
        Routine.getOverwritten(Result) ? Launch.getUpdates()[Updated++]
                                       : Launch.getWrites()[Written++]));
  return Slices;
}

StringRef findKernelName(Operation *Op) {
  return llvm::TypeSwitch<Operation *, StringRef>(Op)
      .Case([](nn::CallOp Call) { return Call.getRoutine(); })
      .Case([](exec::LaunchOp Launch) { return Launch.getKernel(); })
      .Case<exec::GemmOp, exec::ConvOp>(
          [](auto Call) { return Call.getRoutine().value_or(""); })
      .Default(StringRef());
}

SmallVector<Location> locateParts(Operation *Op) {
  SmallVector<Location> Places;
  auto Fusion = dyn_cast<nn::FusionOp>(Op);
  for (ArrayAttr Ops :
       Fusion ? SmallVector<ArrayAttr, 1>{listLocations(*Fusion.getBody())}
              : findOps(Op->getLoc()))
    llvm::append_range(Places, Ops.getAsRange<LocationAttr>());
  if (Places.empty())
    Places.push_back(Op->getLoc());
  return Places;
}

SmallVector<Location> locateOps(exec::LaunchOp Launch, nn::RoutineOp Routine) {
  size_t Count = Routine.getBody()->getOperations().size() - 1;
  SmallVector<ArrayAttr, 1> Lists = findOps(Launch.getLoc());
  // A user may have edited the routine.
  if (Lists.size() != 1 || Lists.front().size() != Count)
    return SmallVector<Location>(Count, Launch.getLoc());
  return llvm::to_vector_of<Location>(Lists.front().getAsRange<LocationAttr>());
}

// A value belongs to the layer of its op. But a view or a rounding stays with
// its operand, and so does what the kernel makes of an inner layer's result,
// as with an activation. Of several such layers it takes the last.
SmallVector<Location> locateResults(exec::LaunchOp Launch,
                                    nn::RoutineOp Routine) {
  using namespace nn;
  SmallVector<Location> Places = locateOps(Launch, Routine);
  auto IsWithin = [&](size_t Inner, size_t Outer) {
    StringRef Path = layerOf(Places[Inner]), Around = layerOf(Places[Outer]);
    return Path != Around && liesIn(Path, Around);
  };
  // By the number of the op. Constants own nothing else.
  DenseMap<Value, size_t> Owners;
  for (auto [Number, Op] :
       llvm::enumerate(Routine.getBody()->without_terminator())) {
    std::optional<size_t> Owner;
    for (Value Operand : Op.getOperands())
      if (auto Source = Owners.find(Operand);
          Source != Owners.end() &&
          (isa<BarrierOp, CastOp, CopyOp, ReshapeOp>(Op) ||
           (isa<Inlinable>(Op) && IsWithin(Source->second, Number))))
        Owner = std::max(Owner.value_or(0), Source->second);
    if (Op.getNumOperands() != 0)
      for (Value Result : Op.getResults())
        Owners[Result] = Owner.value_or(Number);
  }
  return llvm::map_to_vector(Routine.getYielded(), [&](Value Result) {
    auto Owner = Owners.find(Result);
    return Owner == Owners.end() ? Launch.getLoc() : Places[Owner->second];
  });
}

} // namespace ingot
