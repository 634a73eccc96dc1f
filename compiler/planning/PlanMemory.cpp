/// \file
/// Places every tensor in an arena, and turns calls into launches.

#include "compiler/analysis/Lifetimes.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"
#include "runtime/abi/Kernel.h"

#include "llvm/ADT/TypeSwitch.h"

#include <array>

using namespace mlir;
using namespace ingot::nn;
using ingot::exec::Arena;
using ingot::exec::SliceAttr;

namespace ingot {

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("plan-memory");

static Arena getArenaFor(GlobalOp Global) {
  Role Kind = Global.getRole();
  if (Global.getOffloaded())
    return Arena::Host;
  if (Kind == Role::Served)
    return Arena::Prediction;
  if (Kind == Role::Input || Kind == Role::Control)
    return Arena::Input;
  return Kind == Role::Report ? Arena::Report : Arena::Persistent;
}

/// Appends \p Elements as the runtime lays them out: little-endian.
static void appendBytes(DenseElementsAttr Elements,
                        SmallVectorImpl<int8_t> &Bytes) {
  auto Append = [&](const APInt &Bits) {
    for (int64_t Byte : llvm::seq(bytesOf(Elements.getElementType())))
      Bytes.push_back(static_cast<int8_t>(Bits.getZExtValue() >> (8 * Byte)));
  };
  if (isa<FloatType>(Elements.getElementType()))
    for (const APFloat &Number : Elements.getValues<APFloat>())
      Append(Number.bitcastToAPInt());
  else
    llvm::for_each(Elements.getValues<APInt>(), Append);
}

namespace {

class Planner {
public:
  explicit Planner(ModuleOp Module)
      : Module(Module), Symbols(Module), B(Module.getContext()) {}

  void run();

private:
  SliceAttr allocate(Arena Where, int64_t Bytes);
  void place(GlobalOp Global);
  SliceAttr place(DataOp Data);
  int64_t placeResults(Block &Graph, Arena Where, int64_t Start);
  SliceAttr findTurn(SliceAttr Whole, LoopOp Loop);
  ArrayAttr getSlices(ValueRange Values);
  void lower(EntryOp Entry);
  void lower(Block &Graph);
  void lower(CallOp Call);
  void lower(LoopOp Loop);
  void lower(StartOp Start);

  int64_t &sizeOf(Arena Where) { return Sizes[static_cast<size_t>(Where)]; }

  ModuleOp Module;
  SymbolTable Symbols;
  OpBuilder B;
  std::array<int64_t, exec::getMaxEnumValForArena() + 1> Sizes{};
  SmallVector<int8_t> Constants;
  DenseMap<Attribute, SliceAttr> GlobalSlices, DataSlices;
  /// The bytes that an all-gather fills, in each global that one does.
  DenseMap<Attribute, int64_t> Gathered;
  /// Where the globals end in each arena.
  decltype(Sizes) Fixed{};
  /// What the temporaries would take if none shared memory.
  int64_t Unpacked = 0;

  // For the entry that is being lowered.
  Arena Own = Arena::Temporary;
  DenseMap<Value, SliceAttr> Slices;
  int64_t Contents = 0;
  /// Where the temporaries of each loop start.
  DenseMap<Operation *, int64_t> Scratch;
  DenseMap<Value, Value> Tokens;
};

} // namespace

SliceAttr Planner::allocate(Arena Where, int64_t Bytes) {
  int64_t Offset = alignBuffer(sizeOf(Where), Bytes);
  sizeOf(Where) = Offset + Bytes;
  return B.getAttr<SliceAttr>(Where, Offset, Bytes, 0);
}

static int64_t getBytes(RankedTensorType Tensor) {
  return Tensor.getNumElements() * bytesOf(Tensor.getElementType());
}

void Planner::place(GlobalOp Global) {
  SliceAttr &Slice = GlobalSlices[Global.getSymNameAttr()];
  int64_t Bytes = getBytes(cast<RankedTensorType>(Global.getType()));
  if (Global.getRole() == Role::Output) {
    Slice = B.getAttr<SliceAttr>(Arena::Prediction, 0, Bytes, 0);
    return Symbols.erase(Global);
  }
  Slice = allocate(getArenaFor(Global), Bytes);
  sizeOf(Slice.getArena()) =
      Slice.getOffset() +
      std::max(Bytes, Gathered.lookup(Global.getSymNameAttr()));
  B.setInsertionPoint(Global);
  exec::TensorOp::create(B, Global.getLoc(), Global.getRole(),
                         Global.getTensorName(),
                         Global.getWhole().value_or(Global.getType()), Slice,
                         Global.getWhole().has_value());
  Symbols.erase(Global);
}

SliceAttr Planner::place(DataOp Data) {
  SliceAttr &Slice = DataSlices[Data.getValue()];
  if (!Slice) {
    Slice = allocate(Arena::Constant, bytesOf(Data.getResult()));
    Constants.resize(Slice.getOffset());
    appendBytes(cast<DenseElementsAttr>(Data.getValue()), Constants);
  }
  return Slice;
}

/// The place of a turn of \p Loop in \p Whole.
SliceAttr Planner::findTurn(SliceAttr Whole, LoopOp Loop) {
  int64_t Bytes = Whole.getBytes() / Loop.getTimes();
  Shape Steps(Whole.getSteps());
  size_t Depth = 0;
  for (auto Outer = Loop; (Outer = Outer->getParentOfType<LoopOp>());)
    ++Depth;
  Steps.resize(Depth);
  Steps.push_back(Loop.getReverse() ? -Bytes : Bytes);
  int64_t First = Loop.getReverse() ? Whole.getBytes() - Bytes : 0;
  return B.getAttr<SliceAttr>(Whole.getArena(), Whole.getOffset() + First,
                              Bytes, Whole.getContents(), Steps);
}

/// Places the temporaries that \p Graph has in \p Where from \p Start on, and
/// gives their end.
int64_t Planner::placeResults(Block &Graph, Arena Where, int64_t Start) {
  Lifetimes Live = findLifetimes(Graph, Symbols, Where == Arena::Host);
  int64_t End = Start + packBuffers(Live.Buffers);
  for (Operation &Op : Graph) {
    if (auto Data = dyn_cast<DataOp>(Op))
      Slices[Data] = place(Data);
    if (auto Found = Live.ScratchOf.find(&Op); Found != Live.ScratchOf.end()) {
      Scratch[&Op] = Start + Live.Buffers[Found->second].Offset;
      Unpacked -=
          Where == Arena::Temporary ? Live.Buffers[Found->second].Bytes : 0;
    }
    for (Value Result : Op.getResults())
      if (auto Found = Live.BufferOf.find(Result); Found != Live.BufferOf.end())
        Slices[Result] =
            B.getAttr<SliceAttr>(Where,
                                 Start + Live.Buffers[Found->second].Offset +
                                     Live.OffsetOf.lookup(Result),
                                 bytesOf(Result), ++Contents);
  }
  for (const Buffer &Each : Live.Buffers)
    Unpacked += Where == Arena::Temporary ? Each.Bytes : 0;
  return End;
}

ArrayAttr Planner::getSlices(ValueRange Values) {
  return B.getArrayAttr(llvm::map_to_vector(
      Values, [&](Value V) -> Attribute { return Slices.at(V); }));
}

void Planner::lower(CallOp Call) {
  auto Routine = Symbols.lookup<RoutineOp>(Call.getRoutine());
  SmallVector<Attribute> Writes, Updates;
  for (OpResult Result : Call.getResults())
    (Routine.getOverwritten(Result.getResultNumber()) ? Updates : Writes)
        .push_back(Slices.at(Result));
  auto Launch = exec::LaunchOp::create(
      B, Call.getLoc(), Call.getRoutineAttr(), getSlices(Call.getInputs()),
      B.getArrayAttr(Writes), B.getArrayAttr(Updates));
  if (Attribute Group = Call->getAttr(ConcurrentAttribute))
    Launch->setAttr(ConcurrentAttribute, Group);
}

/// What a turn writes is computed in the variable's place.
void Planner::lower(LoopOp Loop) {
  auto Locate = [&](Operation *Access, Value Outside) {
    SliceAttr Whole = Slices.at(Outside);
    return findVariable(Access).value_or(Variable()).isPerTurn()
               ? findTurn(Whole, Loop)
               : Whole;
  };
  for (auto Read : Loop.getOps<ReadOp>())
    Slices[Read] = Locate(Read, getOperandFor(Read).get());
  for (auto Write : Loop.getOps<WriteOp>())
    Slices[Write.getValue()] = Locate(Write, getResultFor(Write));
  placeResults(*Loop.getBody(), Own, Scratch.lookup(Loop));
  auto Turns = exec::LoopOp::create(
      B, Loop.getLoc(), Loop.getTimes(), getSlices(Loop.getCarried()),
      getSlices(Loop.getResults().take_front(Loop.getCarried().size())));
  B.createBlock(&Turns.getList());
  lower(*Loop.getBody());
  B.setInsertionPointAfter(Turns);
}

void Planner::lower(StartOp Start) {
  auto Span = [&](SliceAttr From, int64_t Bytes) {
    return B.getAttr<SliceAttr>(From.getArena(), From.getOffset(), Bytes, 0);
  };
  ValueRange Inputs = Start.getInputs(), Results = Start.getWait().getResults();
  SliceAttr First = Slices.at(Inputs.front()), Last = Slices.at(Inputs.back());
  int64_t Read = Last.getOffset() + Last.getBytes() - First.getOffset();
  int64_t Written = bytesOf(Results.front());
  SliceAttr Target = Slices.at(Results.front());
  if (Start.getKind() == Collective::AllReduce) {
    for (auto [Result, Input] : llvm::zip_equal(Results, Inputs))
      Slices[Result] = Slices.at(Input);
    Written = Read;
    Results = {};
  } else if (Start.getKind() == Collective::AllGather) {
    Written = countPadded(Inputs.front());
  }
  Tokens[Start] = exec::StartOp::create(
      B, Start.getLoc(), Start.getKind(), elementOf(Inputs.front()),
      Span(First, Read), Span(Target, Written), getSlices(Inputs),
      getSlices(Results));
}

void Planner::lower(Block &Graph) {
  for (Operation &Op : Graph)
    llvm::TypeSwitch<Operation *>(&Op)
        .Case<CallOp, LoopOp, StartOp>([&](auto Each) { lower(Each); })
        .Case([&](WaitOp Wait) {
          exec::WaitOp::create(B, Wait.getLoc(), Tokens.at(Wait.getToken()));
        });
}

/// A result that is written to a global is computed in that global's place.
void Planner::lower(EntryOp Entry) {
  Slices.clear();
  Contents = 0;
  bool Predicts = Entry.getKind() == EntryKind::Predict ||
                  Entry.getKind() == EntryKind::Serve;
  Own = Predicts ? Arena::Prediction : Arena::Temporary;
  for (auto Read : Entry.getOps<ReadOp>())
    Slices[Read] = GlobalSlices[Read.getGlobalAttr().getAttr()];
  // Temporaries follow the entry's output, if it has one.
  int64_t Start = Fixed[static_cast<size_t>(Own)];
  for (auto Write : Entry.getOps<WriteOp>())
    if (SliceAttr Home = GlobalSlices[Write.getGlobalAttr().getAttr()];
        Home.getArena() == Own)
      Start = std::max(Start, Home.getBytes());
  auto Place = [&](Arena Where, int64_t From) {
    int64_t End = placeResults(
        *Entry.getBody(), Where,
        static_cast<int64_t>(llvm::alignTo(From, abi::ArenaAlignment)));
    sizeOf(Where) = std::max(sizeOf(Where), End);
    return End;
  };
  int64_t End = Place(Own, Start);
  if (auto Settings = exec::SettingsOp::of(Module);
      Settings && Settings.getOffload() == Offload::Parameters)
    Place(Arena::Host, Fixed[static_cast<size_t>(Arena::Host)]);
  for (auto Write : Entry.getOps<WriteOp>()) {
    SliceAttr Home = GlobalSlices[Write.getGlobalAttr().getAttr()];
    Slices[Write.getValue()] = B.getAttr<SliceAttr>(
        Home.getArena(), Home.getOffset(), Home.getBytes(), ++Contents);
  }

  B.setInsertionPoint(Entry);
  auto Commands =
      exec::CommandsOp::create(B, Entry.getLoc(), Entry.getKind(),
                               Entry.getRows(), End, Entry.getLengthsAttr());
  B.createBlock(&Commands.getList());
  lower(*Entry.getBody());
  Entry.erase();
}

void Planner::run() {
  Module.walk([&](WriteOp Write) {
    if (auto Wait = Write.getValue().getDefiningOp<WaitOp>();
        Wait && Wait.getStart().getKind() == Collective::AllGather)
      Gathered[Write.getGlobalAttr().getAttr()] =
          countPadded(Wait.getStart().getInputs().front());
  });
  // Served weights follow the largest output.
  int64_t Output = 0;
  for (auto Global : Module.getOps<GlobalOp>()) {
    if (Global.getRole() == Role::Output)
      Output =
          std::max(Output, getBytes(cast<RankedTensorType>(Global.getType())));
    if (Global.getRole() == Role::Served)
      sizeOf(Arena::Prediction) = Output;
  }
  for (auto Global : llvm::make_early_inc_range(Module.getOps<GlobalOp>()))
    place(Global);
  Fixed = Sizes;
  for (auto Entry : llvm::make_early_inc_range(Module.getOps<EntryOp>()))
    lower(Entry);
  Remark.decided(Module,
                 "{0} of temporaries fit in {1}, since those that are never "
                 "live together share memory",
                 formatBytes(Unpacked), formatBytes(sizeOf(Arena::Temporary)));
  Remark.count(Module, "temporary-bytes", sizeOf(Arena::Temporary));

  B.setInsertionPointToStart(Module.getBody());
  for (auto [Number, Size] : llvm::enumerate(Sizes)) {
    auto Where = static_cast<Arena>(Number);
    if (Where >= Arena::Host && Size == 0)
      continue;
    exec::ArenaOp::create(B, Module.getLoc(), Where, Size,
                          Where == Arena::Constant
                              ? B.getDenseI8ArrayAttr(Constants)
                              : DenseI8ArrayAttr());
  }
}

static bool isReady(Operation &Op) {
  if (auto Write = dyn_cast<WriteOp>(Op))
    return !Write.getGuard() &&
           isa<CallOp, WaitOp>(Write.getValue().getDefiningOp());
  return isa<ReadOp, DataOp, CallOp, LoopOp, StartOp, WaitOp>(Op);
}

namespace {
struct PlanMemory : impl::PlanMemoryPassBase<PlanMemory> {
  void runOnOperation() override {
    for (Block *Graph : listGraphs(getOperation())) {
      if (auto Op = llvm::find_if_not(*Graph, isReady); Op != Graph->end()) {
        Op->emitOpError("cannot be planned: run fuse, order-writes, outline "
                        "and schedule-collectives first");
        return signalPassFailure();
      }
    }
    Planner(getOperation()).run();
  }
};
} // namespace

} // namespace ingot
