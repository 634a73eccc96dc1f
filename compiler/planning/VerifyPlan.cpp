/// \file
/// Replays a memory plan. It shares no code with the planner that it checks.

#include "compiler/planning/VerifyPlan.h"

#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/exec/Ops.h"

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

static bool anyOverlaps(ArrayRef<SliceAttr> Slices, SliceAttr Other) {
  return llvm::any_of(Slices,
                      [&](SliceAttr Each) { return overlap(Each, Other); });
}

static SmallVector<SliceAttr> slicesOf(ArrayAttr Slices) {
  return llvm::to_vector(Slices.getAsRange<SliceAttr>());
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
      if (!isInBounds(Read) || !isIntact(Read) || anyOverlaps(Receiving, Read))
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
    if (!isInBounds(Source) || !isInBounds(Target) ||
        anyOverlaps(Receiving, Source) || anyOverlaps(Exchanged, Target))
      return Start.emitOpError("exchanges memory that is not its own");
    Exchanged.append({Source, Target});
    Receiving.push_back(Target);
    // The engine may use the source of a sum as its scratch.
    if (Start.getKind() == nn::Collective::ReduceScatter)
      Receiving.push_back(Source);
    return success();
  }

  LogicalResult run(CommandsOp Commands) {
    for (Operation &Op : *Commands.getBody()) {
      if (auto Launch = dyn_cast<LaunchOp>(Op); Launch && failed(run(Launch)))
        return failure();
      if (auto Start = dyn_cast<StartOp>(Op); Start && failed(run(Start)))
        return failure();
      if (isa<WaitOp>(Op)) {
        Exchanged.clear();
        Receiving.clear();
      }
    }
    if (!Exchanged.empty())
      return Commands.emitOpError("ends with a collective in flight");
    return success();
  }

private:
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
        Slice.getArena() == Arena::Input || anyOverlaps(Exchanged, Slice))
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
  /// What the collectives in flight touch, and what they write.
  SmallVector<SliceAttr> Exchanged, Receiving;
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
    if (failed(Replay(Sizes).run(Commands)))
      return failure();
  return success();
}

} // namespace ingot
