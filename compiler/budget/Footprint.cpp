#include "compiler/budget/Footprint.h"

#include "compiler/analysis/Launches.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Wording.h"
#include "runtime/abi/Collectives.h"
#include "runtime/abi/Kernel.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace ingot::nn;
using ingot::exec::Arena;
using ingot::exec::SliceAttr;

namespace ingot {

/// The CUDA runtime lands this many batches beside the input arena.
static constexpr int64_t Landings = 2;
/// Generous sizes for the parts of a CPU's program: a kernel's code, and the
/// serialized, parsed and prepared forms of the rest.
static constexpr int64_t KernelBytes = 8 << 10, CommandBytes = 384,
                         ArgumentBytes = 96, TensorBytes = 1536;
/// The piece in which a checkpoint passes through the host.
static constexpr int64_t CheckpointBytes = 256 << 10;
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
    return Holding::Parameters;
  case Role::Optimizer:
  case Role::Average:
    return Holding::OptimizerState;
  case Role::Carried:
    return Holding::Gradients;
  case Role::Input:
    return Holding::Inputs;
  default:
    return Holding::Other;
  }
}

static auto slicesIn(ArrayAttr Slices) {
  return Slices.getAsRange<SliceAttr>();
}

namespace {

/// Follows the values in the temporary arena through one list.
class Tracker {
public:
  explicit Tracker(exec::CommandsOp List) {
    if (List.getKind() == EntryKind::Train)
      for (auto Tensor : List.getParentOp().getOps<exec::TensorOp>())
        if (Tensor.getRole() == Role::Parameter)
          Weights.insert(Tensor.getSlice().getOffset());
  }

  void visit(exec::LaunchOp Launch, RoutineOp Routine, unsigned Time);

  std::vector<Allocation> Found;

private:
  Allocation *find(SliceAttr Slice) {
    auto Known = Numbers.find(Slice.getContents());
    return Slice.getArena() != Arena::Temporary || Known == Numbers.end()
               ? nullptr
               : &Found[Known->second];
  }

  /// The offsets of the trained parameters.
  DenseSet<int64_t> Weights;
  /// For each contents, its place among those found.
  DenseMap<int64_t, size_t> Numbers;
};

} // namespace

void Tracker::visit(exec::LaunchOp Launch, RoutineOp Routine, unsigned Time) {
  // Within one entry, gradients are known by the update that reads them.
  auto IsWeight = [&](SliceAttr To) {
    return To.getArena() == Arena::Persistent &&
           Weights.contains(To.getOffset());
  };
  bool Trains = llvm::any_of(slicesIn(Launch.getUpdates()), IsWeight) ||
                llvm::any_of(slicesIn(Launch.getWrites()), IsWeight);
  for (SliceAttr Slice : slicesIn(Launch.getReads()))
    if (Allocation *Read = find(Slice)) {
      Read->Last = Time;
      if (Trains && cast<ShapedType>(Read->Type).getNumElements() > 1)
        Read->Kind = Holding::Gradients;
    }

  for (auto [Number, Result, Slice] : llvm::enumerate(
           Routine.getYielded(), getResultSlices(Launch, Routine))) {
    std::optional<unsigned> Over = Routine.getOverwritten(Number);
    if (Slice.getArena() != Arena::Temporary)
      continue;
    if (Allocation *Old =
            Over ? find(cast<SliceAttr>(Launch.getReads()[*Over])) : nullptr) {
      Numbers[Slice.getContents()] = Old - Found.data();
      continue;
    }
    auto Gemm = Result.getDefiningOp<GemmOp>();
    auto Conv = Result.getDefiningOp<LibraryConvOp>();
    Location Origin = originOf(Launch.getLoc(), Number);
    Numbers[Slice.getContents()] = Found.size();
    Found.push_back({(Gemm && Result == Gemm.getWorkspace()) ||
                             (Conv && Result == Conv.getWorkspace())
                         ? Holding::Workspaces
                         : Holding::Activations,
                     Slice.getBytes(), Result.getType(), Origin,
                     layerOf(Origin), Time, Time});
  }
}

std::vector<Allocation> findTemporaries(exec::CommandsOp List,
                                        const WorkTable &Routines) {
  Tracker Values(List);
  unsigned Time = 0;
  for (auto Launch : List.getOps<exec::LaunchOp>())
    Values.visit(Launch, Routines.at(Launch.getKernel()).Routine, Time++);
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
       {Holding::Gradients, Holding::Activations, Holding::Workspaces}) {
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
    int64_t &End = Ends[static_cast<size_t>(Slice.getArena())];
    int64_t Bytes =
        Slice.getOffset() + Slice.getBytes() - std::max(End, Slice.getOffset());
    if (Bytes <= 0)
      continue;
    End = Slice.getOffset() + Slice.getBytes();
    Holding Kind = classify(Tensor.getRole());
    Memory[Kind] += Bytes;
    // A carried global is only numbered.
    All.push_back({Kind, Bytes, Tensor.getType(), Tensor.getLoc(),
                   Kind == Holding::Gradients ? layerOf(Tensor.getLoc())
                                              : Tensor.getName()});
  }
}

static void keepLargest(Footprint &Memory, ArrayRef<Allocation> All) {
  llvm::MapVector<std::tuple<unsigned, Type, Attribute>, size_t> Groups;
  for (const Allocation &Each : All) {
    auto [Group, IsNew] =
        Groups.insert({{static_cast<unsigned>(Each.Kind), Each.Type,
                        Each.Loc->findInstanceOf<FileLineColLoc>()},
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

static int64_t countProgram(ModuleOp Module, const WorkTable &Routines) {
  int64_t Bytes = CheckpointBytes + KernelBytes * Routines.size();
  for (Operation &Op : *Module.getBody()) {
    if (isa<exec::TensorOp>(Op))
      Bytes += TensorBytes;
    if (auto Space = dyn_cast<exec::ArenaOp>(Op); Space && Space.getData())
      Bytes += 2 * Space.getBytesAttr().getInt();
    if (auto List = dyn_cast<exec::CommandsOp>(Op))
      for (auto Launch : List.getOps<exec::LaunchOp>())
        Bytes += CommandBytes + ArgumentBytes * static_cast<int64_t>(
                                                    Launch.getReads().size() +
                                                    Launch.getWrites().size());
  }
  return Bytes;
}

static int64_t roundToPages(int64_t Bytes) {
  return static_cast<int64_t>(
      llvm::alignTo(Bytes, llvm::sys::Process::getPageSizeEstimate()));
}

static int64_t countScratch(ModuleOp Module, const WorkTable &Routines,
                            unsigned Cores) {
  int64_t OfThread = 0;
  for (const Work &Each : llvm::make_second_range(Routines))
    OfThread = std::max(OfThread, Each.ScratchBytes);
  bool UsesMpi = exec::SettingsOp::of(Module).getReplicas() > 1;
  return Cores * roundToPages(OfThread) +
         (UsesMpi ? int64_t{abi::MpiScratchBytes} : 0);
}

Footprint measureFootprint(ModuleOp Module, const WorkTable &Routines,
                           const Machine &Target) {
  Footprint Memory;
  std::vector<Allocation> All = addTemporaries(Memory, Module, Routines);
  Memory.Shared = Memory[Holding::Gradients] + Memory[Holding::Activations] +
                  Memory[Holding::Workspaces];
  addGlobals(Memory, Module, All);
  keepLargest(Memory, All);

  constexpr int64_t Alignment = abi::ArenaAlignment;
  for (auto Space : Module.getOps<exec::ArenaOp>()) {
    // Training never allocates it.
    if (Space.getArena() == Arena::Prediction)
      continue;
    int64_t Bytes = Space.getBytesAttr().getInt();
    int64_t Copies =
        Target.Chip && Space.getArena() == Arena::Input ? 1 + Landings : 1;
    Memory.Peak += Copies * (Target.Chip ? (Bytes / Alignment + 1) * Alignment
                                         : roundToPages(Bytes));
    if (Space.getArena() == Arena::Input)
      Memory[Holding::Inputs] *= Copies;
    if (Space.getArena() == Arena::Temporary)
      Memory.Shared = std::max<int64_t>(Memory.Shared - Bytes, 0);
  }
  if (!Target.Chip) {
    int64_t Scratch = countScratch(Module, Routines, Target.Cores);
    Memory[Holding::Workspaces] += Scratch;
    Memory.Peak += Scratch + countProgram(Module, Routines);
  }
  Memory[Holding::Other] +=
      Memory.Peak + Memory.Shared - llvm::sum_of(Memory.ByKind);
  return Memory;
}

} // namespace ingot
