/// \file
/// Places every tensor in an arena, and turns calls into launches.

#include "compiler/analysis/Lifetimes.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "mlir/IR/Builders.h"
#include "runtime/abi/Kernel.h"
#include "llvm/ADT/MapVector.h"

#include <array>

using namespace mlir;
using namespace ingot::nn;
using ingot::exec::Arena;
using ingot::exec::SliceAttr;

namespace ingot {

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("plan-memory");

static Arena getArenaFor(Role Kind) {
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
  void placeExchanged();
  void place(GlobalOp Global);
  SliceAttr place(DataOp Data);
  void placeResults(EntryOp Entry);
  void lower(EntryOp Entry);
  void lower(EntryOp Entry, int64_t Times, bool Exchanges);
  void lower(CallOp Call);
  void lower(ExchangeOp First);
  bool continuesBucket(Operation *Op);
  RankedTensorType getType(StringAttr Global) const { return Types.at(Global); }

  int64_t &sizeOf(Arena Where) { return Sizes[static_cast<size_t>(Where)]; }

  ModuleOp Module;
  SymbolTable Symbols;
  OpBuilder B;
  std::array<int64_t, exec::getMaxEnumValForArena() + 1> Sizes{};
  SmallVector<int8_t> Constants;
  DenseMap<Attribute, SliceAttr> GlobalSlices, DataSlices;
  DenseMap<Attribute, RankedTensorType> Types;
  int64_t Replicas = 1;
  /// What the temporaries would take if none shared memory.
  int64_t Unpacked = 0;
  /// For the entry that is being lowered.
  DenseMap<Value, SliceAttr> Slices;
  int64_t Temporaries = 0;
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

bool Planner::continuesBucket(Operation *Op) {
  auto Next = dyn_cast_or_null<ExchangeOp>(Op);
  auto Last = dyn_cast_or_null<ExchangeOp>(Next ? Op->getPrevNode() : nullptr);
  auto GetElement = [&](ExchangeOp Each) {
    return getType(Each.getSourceAttr().getAttr()).getElementType();
  };
  return Last && Next.getKind() == Collective::AllReduce &&
         Last.getKind() == Collective::AllReduce &&
         GetElement(Next) == GetElement(Last);
}

/// A bucket is one run of memory. A tensor that splits into shares is followed
/// by the padding of its last ones.
void Planner::placeExchanged() {
  Module.walk([&](ExchangeOp Op) {
    bool Gathers = Op.getKind() == Collective::AllGather;
    StringAttr Whole =
        (Gathers ? Op.getTargetAttr() : Op.getSourceAttr()).getAttr();
    StringAttr Share =
        (Gathers ? Op.getSourceAttr() : Op.getTargetAttr()).getAttr();
    SliceAttr Slice = allocate(Arena::Persistent, getBytes(getType(Whole)));
    GlobalSlices[Whole] = Slice;
    if (Whole != Share)
      sizeOf(Arena::Persistent) =
          Slice.getOffset() + Replicas * getBytes(getType(Share));
  });
}

void Planner::place(GlobalOp Global) {
  SliceAttr &Slice = GlobalSlices[Global.getSymNameAttr()];
  int64_t Bytes = getBytes(getType(Global.getSymNameAttr()));
  if (Global.getRole() == Role::Output) {
    Slice = B.getAttr<SliceAttr>(Arena::Prediction, 0, Bytes, 0);
    return Symbols.erase(Global);
  }
  if (!Slice)
    Slice = allocate(getArenaFor(Global.getRole()), Bytes);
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

/// A result that is written to a global is computed in that global's place.
void Planner::placeResults(EntryOp Entry) {
  DenseMap<Value, SliceAttr> Homes;
  Arena Own = Entry.getKind() == EntryKind::Predict ? Arena::Prediction
                                                    : Arena::Temporary;
  // Temporaries follow the entry's output, if it has one.
  int64_t Start = 0;
  for (auto Write : Entry.getOps<WriteOp>()) {
    SliceAttr Home = GlobalSlices[Write.getGlobalAttr().getAttr()];
    Homes[Write.getValue()] = Home;
    if (Home.getArena() == Own)
      Start = llvm::alignTo(Home.getBytes(), abi::ArenaAlignment);
  }

  auto [Buffers, BufferOf] = findLifetimes(Entry, Symbols);
  Temporaries = Start + packBuffers(Buffers);
  sizeOf(Own) = std::max(sizeOf(Own), Temporaries);
  for (const Buffer &Each : Buffers)
    Unpacked += Own == Arena::Temporary ? Each.Bytes : 0;

  int64_t Contents = 0;
  for (auto Call : Entry.getOps<CallOp>())
    for (Value Result : Call.getResults()) {
      SliceAttr Home = Homes.lookup(Result);
      Slices[Result] = B.getAttr<SliceAttr>(
          Home ? Home.getArena() : Own,
          Home ? Home.getOffset() : Start + Buffers[BufferOf[Result]].Offset,
          bytesOf(Result), ++Contents);
    }
}

void Planner::lower(CallOp Call) {
  auto Routine = Symbols.lookup<RoutineOp>(Call.getRoutine());
  SmallVector<Attribute> Reads, Writes, Updates;
  for (Value Input : Call.getInputs())
    Reads.push_back(Slices.at(Input));
  for (OpResult Result : Call.getResults())
    (Routine.getOverwritten(Result.getResultNumber()) ? Updates : Writes)
        .push_back(Slices.at(Result));
  auto Launch = exec::LaunchOp::create(
      B, Call.getLoc(), Call.getRoutineAttr(), B.getArrayAttr(Reads),
      B.getArrayAttr(Writes), B.getArrayAttr(Updates));
  if (Attribute Group = Call->getAttr(ConcurrentAttribute))
    Launch->setAttr(ConcurrentAttribute, Group);
}

/// Starts the bucket that \p First begins.
void Planner::lower(ExchangeOp First) {
  auto Span = [&](SliceAttr From, int64_t Bytes) {
    return B.getAttr<SliceAttr>(From.getArena(), From.getOffset(), Bytes, 0);
  };
  StringAttr Name = First.getSourceAttr().getAttr();
  SliceAttr Source = GlobalSlices[Name];
  SliceAttr Target = GlobalSlices[First.getTargetAttr().getAttr()];
  if (First.getKind() == Collective::ReduceScatter)
    Source = Span(Source, Replicas * Target.getBytes());
  if (First.getKind() == Collective::AllGather)
    Target = Span(Target, Replicas * Source.getBytes());
  for (Operation *Op = First->getNextNode(); continuesBucket(Op);
       Op = Op->getNextNode()) {
    SliceAttr Last =
        GlobalSlices[cast<ExchangeOp>(Op).getSourceAttr().getAttr()];
    Target = Source =
        Span(Source, Last.getOffset() + Last.getBytes() - Source.getOffset());
  }
  exec::StartOp::create(B, First.getLoc(), First.getKind(),
                        getType(Name).getElementType(), Source, Target);
}

void Planner::lower(EntryOp Entry, int64_t Times, bool Exchanges) {
  B.setInsertionPoint(Entry);
  auto Commands = exec::CommandsOp::create(B, Entry.getLoc(), Entry.getKind(),
                                           Entry.getRows(), Times, Temporaries);
  B.createBlock(&Commands.getList());
  for (Operation &Op : *Entry.getBody()) {
    if (auto Call = dyn_cast<CallOp>(Op))
      lower(Call);
    if (Exchanges && isa<ExchangeOp>(Op) && !continuesBucket(&Op))
      lower(cast<ExchangeOp>(Op));
  }
  if (Exchanges)
    exec::WaitOp::create(B, Entry.getLoc());
}

void Planner::lower(EntryOp Entry) {
  Slices.clear();
  for (auto Read : Entry.getOps<ReadOp>())
    Slices[Read] = GlobalSlices[Read.getGlobalAttr().getAttr()];
  for (auto Data : Entry.getOps<DataOp>())
    Slices[Data] = place(Data);
  placeResults(Entry);

  bool Exchanges = !Entry.getOps<ExchangeOp>().empty();
  if (int64_t Plain = Entry.getTimes() - (Exchanges ? 1 : 0); Plain > 0)
    lower(Entry, Plain, /*Exchanges=*/false);
  if (Exchanges)
    lower(Entry, 1, /*Exchanges=*/true);
  Entry.erase();
}

void Planner::run() {
  if (auto Settings = exec::SettingsOp::of(Module))
    Replicas = Settings.getReplicasAttr().getInt();
  for (auto Global : Module.getOps<GlobalOp>())
    Types[Global.getSymNameAttr()] = cast<RankedTensorType>(Global.getType());
  placeExchanged();
  for (auto Global : llvm::make_early_inc_range(Module.getOps<GlobalOp>()))
    place(Global);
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
    if (Where == Arena::Prediction && Size == 0)
      continue;
    exec::ArenaOp::create(B, Module.getLoc(), Where, Size,
                          Where == Arena::Constant
                              ? B.getDenseI8ArrayAttr(Constants)
                              : DenseI8ArrayAttr());
  }
}

static bool isReady(Operation &Op) {
  if (auto Write = dyn_cast<WriteOp>(Op))
    return !Write.getGuard() && Write.getValue().getDefiningOp<CallOp>();
  return isa<ReadOp, DataOp, CallOp, ExchangeOp>(Op);
}

namespace {
struct PlanMemory : impl::PlanMemoryPassBase<PlanMemory> {
  void runOnOperation() override {
    for (auto Entry : getOperation().getOps<EntryOp>()) {
      Block &Body = *Entry.getBody();
      if (auto Op = llvm::find_if_not(Body, isReady); Op != Body.end()) {
        Op->emitOpError("cannot be planned: run fuse, order-writes and outline "
                        "first");
        return signalPassFailure();
      }
    }
    Planner(getOperation()).run();
  }
};
} // namespace

} // namespace ingot
