/// \file
/// Replays a memory plan. It shares no code with the planner that it checks.

#include "compiler/planning/VerifyPlan.h"

#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/exec/Ops.h"

#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace mlir;
using namespace ingot::exec;

namespace ingot {

#define GEN_PASS_DEF_VERIFYPLANPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("verify-plan");

static int64_t endOf(SliceAttr Slice) {
  return Slice.getOffset() + Slice.getBytes();
}

static bool overlap(SliceAttr A, SliceAttr B) {
  return A.getArena() == B.getArena() && A.getOffset() < endOf(B) &&
         B.getOffset() < endOf(A);
}

static bool contains(SliceAttr Whole, SliceAttr Part) {
  return overlap(Whole, Part) && Whole.getOffset() <= Part.getOffset() &&
         endOf(Part) <= endOf(Whole);
}

namespace {

/// What later writes have left of one.
struct Remnant {
  int64_t Start;
  SliceAttr Write;
};
/// By where each ends.
using Pieces = std::map<std::pair<Arena, int64_t>, Remnant>;

class Replay {
public:
  explicit Replay(const std::map<Arena, int64_t> &Sizes) : Sizes(Sizes) {}

  LogicalResult run(LaunchOp Launch) {
    SmallVector<SliceAttr> Touched = slicesOf(Launch.getReads());
    for (SliceAttr Read : Touched)
      if (!isInBounds(Read) || !isIntact(Read) || isReceiving(Read) ||
          Read.getArena() == Arena::Host)
        return Launch.emitOpError("reads ") << Read << ", which is not there";

    for (SliceAttr Update : slicesOf(Launch.getUpdates())) {
      auto *Read = llvm::find_if(Touched, [&](SliceAttr Old) {
        return overlap(Old, Update) && Old.getOffset() == Update.getOffset() &&
               Old.getBytes() == Update.getBytes();
      });
      if (Read == Touched.end())
        return Launch.emitOpError("updates ")
               << Update << ", which it does not read";
      Touched.erase(Read);
      if (failed(write(Launch, Update, Touched)))
        return failure();
    }
    for (SliceAttr Write : slicesOf(Launch.getWrites()))
      if (failed(write(Launch, Write, Touched)))
        return failure();
    return success();
  }

  LogicalResult run(StartOp Start) {
    SliceAttr Source = Start.getSource(), Target = Start.getTarget();
    if (!isInBounds(Source) || !isInBounds(Target) || isReceiving(Source) ||
        isExchanged(Target))
      return Start.emitOpError("exchanges memory that is not its own");
    SmallVector<SliceAttr> Reads = slicesOf(Start.getReads());
    for (SliceAttr Read : Reads)
      if (!isIntact(Read) || !contains(Source, Read))
        return Start.emitOpError("reads ") << Read << ", which is not there";
    // A sum spoils all of its source, and may use it as its scratch.
    if (nn::sums(Start.getKind()))
      record(Source);
    record(Target);
    for (SliceAttr Result : Start.getKind() == nn::Collective::AllReduce
                                ? Reads
                                : slicesOf(Start.getWrites()))
      record(Result);
    Running.push_back(Start);
    return success();
  }

  LogicalResult run(WaitOp Wait) {
    if (auto *Own = llvm::find(Running, Wait.getToken().getDefiningOp());
        Own != Running.end())
      Running.erase(Running.begin(), Own + 1);
    return success();
  }

  /// Two turns show that each leaves what the next one needs.
  LogicalResult run(LoopOp Loop) {
    SmallVector<SliceAttr> Found = slicesOf(Loop.getCarried());
    for (int Turn = 0; Turn < 2; ++Turn) {
      if (failed(requireIntact(Loop, Found)))
        return failure();
      llvm::for_each(slicesOf(Loop.getCarried()),
                     [&](SliceAttr Old) { record(Old); });
      Turns.push_back(Loop.getTimes());
      if (failed(run(*Loop.getBody())))
        return failure();
      Turns.pop_back();
      Found = slicesOf(Loop.getNext());
    }
    return requireIntact(Loop, Found);
  }

  LogicalResult run(Block &List) {
    for (Operation &Op : List)
      if (failed(llvm::TypeSwitch<Operation *, LogicalResult>(&Op)
                     .Case<LaunchOp, StartOp, WaitOp, LoopOp>(
                         [&](auto Command) { return run(Command); })
                     .Default(success())))
        return failure();
    if (!Running.empty() && Running.back()->getBlock() == &List)
      return List.getParentOp()->emitOpError(
          "ends with a collective in flight");
    return success();
  }

private:
  /// A slice that moves stands for all that it covers.
  SmallVector<SliceAttr> slicesOf(ArrayAttr Slices) const {
    return llvm::map_to_vector(Slices.getAsRange<SliceAttr>(), [&](auto Slice) {
      int64_t Offset = Slice.getOffset(), Bytes = Slice.getBytes();
      for (auto [Step, Times] : llvm::zip(Slice.getSteps(), Turns)) {
        Offset += std::min<int64_t>(Step, 0) * (Times - 1);
        Bytes += std::abs(Step) * (Times - 1);
      }
      return SliceAttr::get(Slice.getContext(), Slice.getArena(), Offset, Bytes,
                            Slice.getContents());
    });
  }

  LogicalResult requireIntact(LoopOp Loop, ArrayRef<SliceAttr> Slices) const {
    for (SliceAttr Slice : Slices)
      if (!isIntact(Slice) || isExchanged(Slice))
        return Loop.emitOpError("carries ") << Slice << ", which is not there";
    return success();
  }

  bool isExchanged(SliceAttr Slice) const {
    return llvm::any_of(Running, [&](StartOp Start) {
      return overlap(Start.getSource(), Slice) ||
             overlap(Start.getTarget(), Slice);
    });
  }

  bool isReceiving(SliceAttr Slice) const {
    return llvm::any_of(Running, [&](StartOp Start) {
      return overlap(Start.getTarget(), Slice);
    });
  }

  bool isInBounds(SliceAttr Slice) const {
    auto Size = Sizes.find(Slice.getArena());
    return Size != Sizes.end() && Slice.getOffset() >= 0 &&
           endOf(Slice) <= Size->second;
  }

  bool isIntact(SliceAttr Read) const {
    auto Piece = History.upper_bound({Read.getArena(), Read.getOffset()});
    if (overlaps(Piece, Read))
      return Piece->second.Write == Read &&
             Piece->second.Start == Read.getOffset() &&
             Piece->first.second == endOf(Read);
    return Read.getContents() == 0 && Read.getArena() != Arena::Temporary;
  }

  /// For a \p Piece that ends after the start of \p Slice.
  bool overlaps(Pieces::const_iterator Piece, SliceAttr Slice) const {
    return Piece != History.end() && Piece->first.first == Slice.getArena() &&
           Piece->second.Start < endOf(Slice);
  }

  void record(SliceAttr Write) {
    std::pair Start(Write.getArena(), Write.getOffset());
    for (auto Old = History.upper_bound(Start); overlaps(Old, Write);) {
      if (Old->second.Start < Write.getOffset())
        History[Start] = Old->second;
      if (Old->first.second > endOf(Write))
        Old->second.Start = endOf(Write);
      else
        Old = History.erase(Old);
    }
    History[{Write.getArena(), endOf(Write)}] = {Write.getOffset(), Write};
  }

  LogicalResult write(LaunchOp Launch, SliceAttr Slice,
                      SmallVectorImpl<SliceAttr> &Touched) {
    if (!isInBounds(Slice) || Slice.getArena() == Arena::Constant ||
        Slice.getArena() == Arena::Input || Slice.getArena() == Arena::Host ||
        isExchanged(Slice))
      return Launch.emitOpError("writes ") << Slice << ", which is not its own";
    for (SliceAttr Other : Touched)
      if (overlap(Slice, Other))
        return Launch.emitOpError("writes ") << Slice << " over " << Other;
    Touched.push_back(Slice);
    record(Slice);
    return success();
  }

  const std::map<Arena, int64_t> &Sizes;
  Pieces History;
  /// The collectives in flight, the oldest first.
  SmallVector<StartOp> Running;
  /// The lengths of the loops in progress.
  SmallVector<int64_t> Turns;
};

struct VerifyPlan : impl::VerifyPlanPassBase<VerifyPlan> {
  void runOnOperation() override {
    if (failed(verifyPlan(getOperation())))
      return signalPassFailure();
    Remark.count(getOperation(), "lists",
                 llvm::range_size(getOperation().getOps<exec::CommandsOp>()));
    markAllAnalysesPreserved();
  }
};

} // namespace

LogicalResult verifyPlan(ModuleOp Module) {
  std::map<Arena, int64_t> Sizes;
  for (auto Declared : Module.getOps<ArenaOp>())
    Sizes[Declared.getArena()] = Declared.getBytesAttr().getInt();
  for (auto Commands : Module.getOps<CommandsOp>())
    if (failed(Replay(Sizes).run(*Commands.getBody())))
      return failure();
  return success();
}

} // namespace ingot
