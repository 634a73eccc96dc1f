/// \file
/// Places every tensor in an arena, and turns calls into launches.

#include "compiler/analysis/ArenaPacking.h"
#include "compiler/planning/Passes.h"
#include "dialects/exec/Ops.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/MapVector.h"

#include <array>

using namespace mlir;
using namespace ingot::nn;
using ingot::exec::Arena;
using ingot::exec::SliceAttr;

namespace ingot {

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "compiler/planning/Passes.h.inc"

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
  void place(GlobalOp Global);
  SliceAttr place(DataOp Data);
  void placeResults(EntryOp Entry);
  void lower(EntryOp Entry);
  void lower(CallOp Call);

  int64_t &sizeOf(Arena Where) { return Sizes[static_cast<size_t>(Where)]; }

  ModuleOp Module;
  SymbolTable Symbols;
  OpBuilder B;
  std::array<int64_t, exec::getMaxEnumValForArena() + 1> Sizes{};
  SmallVector<int8_t> Constants;
  DenseMap<Attribute, SliceAttr> GlobalSlices, DataSlices;
  /// For the entry that is being lowered.
  DenseMap<Value, SliceAttr> Slices;
};

} // namespace

SliceAttr Planner::allocate(Arena Where, int64_t Bytes) {
  int64_t Offset = alignBuffer(sizeOf(Where), Bytes);
  sizeOf(Where) = Offset + Bytes;
  return B.getAttr<SliceAttr>(Where, Offset, Bytes, 0);
}

void Planner::place(GlobalOp Global) {
  auto Type = cast<RankedTensorType>(Global.getType());
  SliceAttr Slice =
      allocate(getArenaFor(Global.getRole()),
               Type.getNumElements() * bytesOf(Type.getElementType()));
  GlobalSlices[Global.getSymNameAttr()] = Slice;
  B.setInsertionPoint(Global);
  exec::TensorOp::create(B, Global.getLoc(), Global.getRole(),
                         Global.getTensorName(), Type, Slice);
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
  for (auto Write : Entry.getOps<WriteOp>())
    Homes[Write.getValue()] = GlobalSlices[Write.getGlobalAttr().getAttr()];

  SmallVector<Value> Results;
  SmallVector<Buffer> Buffers;
  DenseMap<Value, size_t> BufferOf;
  unsigned Time = 0;
  for (auto Call : Entry.getOps<CallOp>()) {
    for (Value Input : Call.getInputs())
      if (auto Found = BufferOf.find(Input); Found != BufferOf.end())
        Buffers[Found->second].Last = Time;
    for (Value Result : Call.getResults()) {
      Results.push_back(Result);
      if (Homes.contains(Result))
        continue;
      BufferOf[Result] = Buffers.size();
      Buffers.push_back({bytesOf(Result), Time, Time});
    }
    ++Time;
  }
  sizeOf(Arena::Temporary) =
      std::max(sizeOf(Arena::Temporary), packBuffers(Buffers));

  int64_t Contents = 0;
  for (Value Result : Results) {
    SliceAttr Home = Homes.lookup(Result);
    Slices[Result] = B.getAttr<SliceAttr>(
        Home ? Home.getArena() : Arena::Temporary,
        Home ? Home.getOffset() : Buffers[BufferOf[Result]].Offset,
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
  exec::LaunchOp::create(B, Call.getLoc(), Call.getRoutineAttr(),
                         B.getArrayAttr(Reads), B.getArrayAttr(Writes),
                         B.getArrayAttr(Updates));
}

void Planner::lower(EntryOp Entry) {
  Slices.clear();
  for (auto Read : Entry.getOps<ReadOp>())
    Slices[Read] = GlobalSlices[Read.getGlobalAttr().getAttr()];
  for (auto Data : Entry.getOps<DataOp>())
    Slices[Data] = place(Data);
  placeResults(Entry);

  B.setInsertionPoint(Entry);
  auto Commands = exec::CommandsOp::create(B, Entry.getLoc(), Entry.getKind(),
                                           Entry.getRows());
  B.createBlock(&Commands.getList());
  for (auto Call : Entry.getOps<CallOp>())
    lower(Call);
  Entry.erase();
}

void Planner::run() {
  for (auto Global : llvm::make_early_inc_range(Module.getOps<GlobalOp>()))
    place(Global);
  for (auto Entry : llvm::make_early_inc_range(Module.getOps<EntryOp>()))
    lower(Entry);
  B.setInsertionPointToStart(Module.getBody());
  for (auto [Number, Size] : llvm::enumerate(Sizes)) {
    auto Where = static_cast<Arena>(Number);
    exec::ArenaOp::create(B, Module.getLoc(), Where, Size,
                          Where == Arena::Constant
                              ? B.getDenseI8ArrayAttr(Constants)
                              : DenseI8ArrayAttr());
  }
}

static bool isReady(Operation &Op) {
  if (auto Write = dyn_cast<WriteOp>(Op))
    return !Write.getGuard() && Write.getValue().getDefiningOp<CallOp>();
  return isa<ReadOp, DataOp, CallOp>(Op);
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
