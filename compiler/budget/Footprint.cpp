#include "compiler/budget/Footprint.h"

#include "compiler/analysis/Launches.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Loops.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;
using ingot::exec::Arena;
using ingot::exec::SliceAttr;

namespace ingot {

static constexpr size_t LargestKept = 8;

StringRef nameOf(Holding Kind) {
  static constexpr std::array<const char *, Holdings> Names{
      "parameters",  "optimizer state", "gradients", "inputs",
      "activations", "workspaces",      "other"};
  return Names[static_cast<size_t>(Kind)];
}

static Holding classify(Role Kind) {
  switch (Kind) {
  case Role::Parameter:
  case Role::Frozen:
  case Role::Scratch:
    return Holding::Parameters;
  case Role::Optimizer:
  case Role::Average:
    return Holding::OptimizerState;
  case Role::Input:
    return Holding::Inputs;
  default:
    return Holding::Other;
  }
}

static auto slicesIn(ArrayAttr Slices) {
  return Slices.getAsRange<SliceAttr>();
}

/// How many places \p Slice, of \p Command, takes as it moves.
static int64_t countTurns(SliceAttr Slice, Operation *Command) {
  SmallVector<int64_t> Times;
  while (auto Loop = Command->getParentOfType<exec::LoopOp>()) {
    Times.push_back(Loop.getTimes());
    Command = Loop;
  }
  int64_t Turns = 1;
  for (auto [Step, Own] : llvm::zip(Slice.getSteps(), llvm::reverse(Times)))
    Turns *= Step == 0 ? 1 : Own;
  return Turns;
}

namespace {

/// Follows the values in the temporary arena through one list.
class Tracker {
public:
  Tracker(exec::CommandsOp List, const WorkTable &Routines)
      : Routines(Routines) {
    for (auto Tensor : List.getParentOp().getOps<exec::TensorOp>())
      Globals[{Tensor.getSlice().getArena(), Tensor.getSlice().getOffset()}] =
          Tensor.getRole();
    IsStep = List.getKind() == EntryKind::Train;
  }

  void visit(Block &List);
  /// A sum that a loop has carried is of the kind that it goes into.
  void classifySums() {
    for (auto [Sum, Total] : llvm::reverse(Sums))
      if (Found[Total].Kind == Holding::Gradients)
        Found[Sum].Kind = Holding::Gradients;
  }

  std::vector<Allocation> Found;

private:
  void visit(exec::LaunchOp Launch);
  void visit(exec::LoopOp Loop);
  void visit(exec::StartOp Start);
  /// What is no global, outside the temporaries, is an offloaded gradient.
  Holding classifyStored(SliceAttr Slice) const {
    auto Known = Globals.find({Slice.getArena(), Slice.getOffset()});
    return Known == Globals.end() ? Holding::Gradients
                                  : classify(Known->second);
  }
  Allocation *find(SliceAttr Slice) {
    auto Known = Numbers.find(Slice.getContents());
    return Slice.getArena() != Arena::Temporary || Known == Numbers.end()
               ? nullptr
               : &Found[Known->second];
  }

  const WorkTable &Routines;
  /// The launches so far.
  unsigned Time = 0;
  bool IsStep;
  /// The role of the global that starts at each place.
  DenseMap<std::pair<Arena, int64_t>, Role> Globals;
  /// For each contents, its place among those found.
  DenseMap<int64_t, size_t> Numbers;
  DenseSet<size_t> Carried;
  /// Pairs of what a loop has carried, and a result of its size made from it.
  SmallVector<std::pair<size_t, size_t>> Sums;
};

} // namespace

void Tracker::visit(exec::LaunchOp Launch) {
  RoutineOp Routine = Routines.at(Launch.getKernel()).Routine;
  // Gradients are known by the update that reads them.
  auto IsWeight = [&](SliceAttr To) {
    return IsStep && To.getArena() == Arena::Persistent &&
           classifyStored(To) == Holding::Parameters;
  };
  bool Trains = llvm::any_of(slicesIn(Launch.getUpdates()), IsWeight) ||
                llvm::any_of(slicesIn(Launch.getWrites()), IsWeight);
  for (SliceAttr Slice : slicesIn(Launch.getReads()))
    if (Allocation *Read = find(Slice)) {
      Read->Last = Time;
      if (Trains && cast<ShapedType>(Read->Type).getNumElements() > 1)
        Read->Kind = Holding::Gradients;
    }

  SmallVector<Location> Origins = locateResults(Launch, Routine);
  for (auto [Number, Result, Slice] : llvm::enumerate(
           Routine.getYielded(), getResultSlices(Launch, Routine))) {
    std::optional<unsigned> Over = Routine.getOverwritten(Number);
    if (Slice.getArena() != Arena::Temporary || find(Slice))
      continue;
    if (Allocation *Old =
            Over ? find(cast<SliceAttr>(Launch.getReads()[*Over])) : nullptr) {
      Numbers[Slice.getContents()] = Old - Found.data();
      continue;
    }
    auto Gemm = Result.getDefiningOp<GemmOp>();
    auto Conv = Result.getDefiningOp<LibraryConvOp>();
    Location Origin = Origins[Number];
    auto Whole = cast<RankedTensorType>(Result.getType());
    int64_t Turns = countTurns(Slice, Launch);
    if (Turns > 1)
      Whole = Whole.clone(prependAxis(Turns, Whole.getShape()));
    Numbers[Slice.getContents()] = Found.size();
    Found.push_back({(Gemm && Result == Gemm.getWorkspace()) ||
                             (Conv && Result == Conv.getWorkspace())
                         ? Holding::Workspaces
                         : Holding::Activations,
                     Turns * Slice.getBytes(), Whole, Origin, layerOf(Origin),
                     Time, Time});
  }
  for (SliceAttr Read : slicesIn(Launch.getReads()))
    for (SliceAttr Result : getResultSlices(Launch, Routine))
      if (Allocation *Sum = find(Read), *Total = find(Result);
          Sum && Total && Carried.contains(Sum - Found.data()) &&
          Sum->Bytes == Total->Bytes)
        Sums.emplace_back(Sum - Found.data(), Total - Found.data());
  ++Time;
}

/// All that a turn uses of the values outside the loop lives as long as that.
void Tracker::visit(exec::LoopOp Loop) {
  for (auto [Old, Next] :
       llvm::zip(slicesIn(Loop.getCarried()), slicesIn(Loop.getNext())))
    if (Allocation *Place = find(Old))
      Carried.insert(Numbers[Next.getContents()] = Place - Found.data());
  unsigned First = Time;
  visit(*Loop.getBody());
  for (exec::LaunchOp Launch : listLaunches(Loop))
    for (ArrayAttr Slices : {Launch.getReads(), Launch.getWrites()})
      for (SliceAttr Slice : slicesIn(Slices))
        if (Allocation *Used = find(Slice);
            Used && (Used->First < First || !Slice.getSteps().empty())) {
          Used->First = std::min(Used->First, First);
          Used->Last = Time - 1;
        }
}

/// What comes from a global or goes to one is of its kind. A sharded update is
/// known by its collectives, since it writes no weight.
void Tracker::visit(exec::StartOp Start) {
  if (Start.getWrites().empty())
    return;
  SliceAttr From = *slicesIn(Start.getReads()).begin(),
            To = *slicesIn(Start.getWrites()).begin();
  Allocation *Source = find(From);
  if (Source && Start.getKind() == Collective::ToHost)
    Source->Kind = classifyStored(To);
  else if (Source &&
           (sums(Start.getKind()) || To.getArena() != Arena::Temporary))
    Source->Kind = Holding::Gradients;
  if (To.getArena() != Arena::Temporary)
    return;
  Location Loc = Source ? Source->Loc : Start.getLoc();
  Numbers[To.getContents()] = Found.size();
  Found.push_back(
      {Source ? Source->Kind : classifyStored(From), To.getBytes(),
       RankedTensorType::get(To.getBytes() / bytesOf(Start.getElement()),
                             Start.getElement()),
       Loc, layerOf(Loc), Time, Time});
}

void Tracker::visit(Block &List) {
  for (Operation &Op : List)
    llvm::TypeSwitch<Operation *>(&Op)
        .Case<exec::LaunchOp, exec::LoopOp, exec::StartOp>(
            [&](auto Command) { visit(Command); })
        .Case([&](exec::WaitOp Wait) {
          auto Start = Wait.getToken().getDefiningOp<exec::StartOp>();
          for (SliceAttr Slice : slicesIn(Start.getReads()))
            if (Allocation *Sent = find(Slice))
              Sent->Last = Time - 1;
        });
}

std::vector<Allocation> findTemporaries(exec::CommandsOp List,
                                        const WorkTable &Routines) {
  Tracker Values(List, Routines);
  Values.visit(*List.getBody());
  Values.classifySums();
  return std::move(Values.Found);
}

/// The most bytes of \p Kind that are live at once, and when.
static std::pair<int64_t, unsigned>
findBusiest(ArrayRef<Allocation> Temporaries, Holding Kind) {
  std::vector<int64_t> Changes;
  for (const Allocation &Each : Temporaries)
    if (Each.Kind == Kind) {
      Changes.resize(std::max<size_t>(Changes.size(), Each.Last + 2));
      Changes[Each.First] += Each.Bytes;
      Changes[Each.Last + 1] -= Each.Bytes;
    }
  std::pair<int64_t, unsigned> Busiest;
  int64_t Live = 0;
  for (auto [Time, Change] : llvm::enumerate(Changes)) {
    Live += Change;
    if (Live > Busiest.first)
      Busiest = {Live, Time};
  }
  return Busiest;
}

/// Adds each kind's most in any list, and gives the buffers that make it up.
static std::vector<Allocation>
addTemporaries(Footprint &Memory, ModuleOp Module, const WorkTable &Routines) {
  std::vector<std::vector<Allocation>> Lists;
  for (auto List : Module.getOps<exec::CommandsOp>())
    Lists.push_back(findTemporaries(List, Routines));
  std::vector<Allocation> All;
  for (Holding Kind :
       {Holding::Parameters, Holding::OptimizerState, Holding::Gradients,
        Holding::Activations, Holding::Workspaces}) {
    int64_t Most = 0;
    unsigned When = 0;
    ArrayRef<Allocation> Busiest;
    for (ArrayRef<Allocation> List : Lists)
      if (auto Found = findBusiest(List, Kind); Found.first > Most) {
        std::tie(Most, When) = Found;
        Busiest = List;
      }
    Memory[Kind] += Most;
    for (const Allocation &Each : Busiest)
      if (Each.Kind == Kind && Each.First <= When && When <= Each.Last)
        All.push_back(Each);
  }
  return All;
}

/// Bytes that two globals share count for the one that starts first.
static void addGlobals(Footprint &Memory, ModuleOp Module,
                       std::vector<Allocation> &All) {
  auto Tensors = llvm::to_vector(Module.getOps<exec::TensorOp>());
  llvm::sort(Tensors, [](exec::TensorOp L, exec::TensorOp R) {
    return std::pair(L.getSlice().getOffset(), -L.getSlice().getBytes()) <
           std::pair(R.getSlice().getOffset(), -R.getSlice().getBytes());
  });
  std::array<int64_t, exec::getMaxEnumValForArena() + 1> Ends{};
  for (exec::TensorOp Tensor : Tensors) {
    SliceAttr Slice = Tensor.getSlice();
    if (auto Whole = cast<ShapedType>(Tensor.getType());
        Tensor.getRole() <= Role::Optimizer ||
        Tensor.getRole() == Role::Average)
      Memory.Checkpoint +=
          Whole.getNumElements() * bytesOf(Whole.getElementType());
    if (Slice.getArena() >= Arena::Host)
      continue;
    int64_t &End = Ends[static_cast<size_t>(Slice.getArena())];
    int64_t Bytes =
        Slice.getOffset() + Slice.getBytes() - std::max(End, Slice.getOffset());
    if (Bytes <= 0)
      continue;
    End = Slice.getOffset() + Slice.getBytes();
    Holding Kind = classify(Tensor.getRole());
    Memory[Kind] += Bytes;
    All.push_back(
        {Kind, Bytes, Tensor.getType(), Tensor.getLoc(), Tensor.getName()});
  }
}

static void keepLargest(Footprint &Memory, ArrayRef<Allocation> All) {
  llvm::MapVector<std::tuple<unsigned, Type, Attribute>, size_t> Groups;
  for (const Allocation &Each : All) {
    auto [Group, IsNew] = Groups.insert(
        {{static_cast<unsigned>(Each.Kind), Each.Type, placeOf(Each.Loc)},
         Memory.Largest.size()});
    if (IsNew)
      Memory.Largest.emplace_back(Each, 0);
    ++Memory.Largest[Group->second].second;
  }
  auto Sorted = llvm::to_vector(llvm::make_pointer_range(Memory.Largest));
  llvm::sort(Sorted, [](const auto *L, const auto *R) {
    return std::pair(-L->first.Bytes * L->second, L) <
           std::pair(-R->first.Bytes * R->second, R);
  });
  std::vector<std::pair<Allocation, int64_t>> Kept;
  for (const auto *Each : ArrayRef(Sorted).take_front(LargestKept))
    Kept.push_back(*Each);
  Memory.Largest = std::move(Kept);
}

Footprint measureFootprint(ModuleOp Module, const WorkTable &Routines,
                           const Target &For) {
  Footprint Memory;
  std::vector<Allocation> All = addTemporaries(Memory, Module, Routines);
  Memory.Shared = llvm::sum_of(Memory.ByKind);
  addGlobals(Memory, Module, All);
  keepLargest(Memory, All);

  Memory.HasLibraryWorkspace = Memory[Holding::Workspaces] != 0;

  for (auto Space : Module.getOps<exec::ArenaOp>()) {
    int64_t Bytes = Space.getBytesAttr().getInt();
    if (Space.getArena() == Arena::Host)
      Memory.Host = Bytes;
    // Training never allocates that of prediction.
    if (Space.getArena() >= Arena::Host)
      continue;
    auto [Taken, Copies] = For.allocate(Space.getArena(), Bytes);
    Memory.Peak += Copies * Taken;
    if (Space.getArena() == Arena::Input)
      Memory[Holding::Inputs] *= Copies;
    if (Space.getArena() == Arena::Temporary)
      Memory.Shared = std::max<int64_t>(Memory.Shared - Bytes, 0);
  }
  Target::Overhead Beside = For.measureOverhead(Module);
  Memory[Holding::Workspaces] += Beside.Workspaces;
  Memory.Peak += Beside.Workspaces + Beside.Other;
  Memory[Holding::Other] +=
      Memory.Peak + Memory.Shared - llvm::sum_of(Memory.ByKind);
  return Memory;
}

} // namespace ingot
