/// \file
/// Replays a memory plan. It shares no code with the planner that it checks.

#include "compiler/planning/Passes.h"
#include "dialects/exec/Ops.h"

#include <map>

using namespace mlir;
using namespace ingot::exec;

namespace ingot {

#define GEN_PASS_DEF_VERIFYPLANPASS
#include "compiler/planning/Passes.h.inc"

static int64_t endOf(SliceAttr Slice) {
  return Slice.getOffset() + Slice.getBytes();
}

static bool overlap(SliceAttr A, SliceAttr B) {
  return A.getArena() == B.getArena() && A.getOffset() < endOf(B) &&
         B.getOffset() < endOf(A);
}

static SmallVector<SliceAttr> slicesOf(ArrayAttr Slices) {
  return llvm::to_vector(Slices.getAsRange<SliceAttr>());
}

namespace {

class Replay {
public:
  explicit Replay(const std::map<Arena, int64_t> &Sizes) : Sizes(Sizes) {}

  LogicalResult run(LaunchOp Launch) {
    SmallVector<SliceAttr> Touched = slicesOf(Launch.getReads());
    for (SliceAttr Read : Touched)
      if (!isInBounds(Read) || !isIntact(Read))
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

private:
  bool isInBounds(SliceAttr Slice) const {
    auto Size = Sizes.find(Slice.getArena());
    return Size != Sizes.end() && Slice.getOffset() >= 0 &&
           endOf(Slice) <= Size->second;
  }

  bool isIntact(SliceAttr Read) const {
    for (SliceAttr Write : llvm::reverse(History))
      if (overlap(Write, Read))
        return Write == Read;
    return Read.getContents() == 0 && Read.getArena() != Arena::Temporary;
  }

  LogicalResult write(LaunchOp Launch, SliceAttr Slice,
                      SmallVectorImpl<SliceAttr> &Touched) {
    if (!isInBounds(Slice) || Slice.getArena() == Arena::Constant ||
        Slice.getArena() == Arena::Input)
      return Launch.emitOpError("writes ") << Slice << ", which is not its own";
    for (SliceAttr Other : Touched)
      if (overlap(Slice, Other))
        return Launch.emitOpError("writes ") << Slice << " over " << Other;
    Touched.push_back(Slice);
    History.push_back(Slice);
    return success();
  }

  const std::map<Arena, int64_t> &Sizes;
  SmallVector<SliceAttr> History;
};

struct VerifyPlan : impl::VerifyPlanPassBase<VerifyPlan> {
  void runOnOperation() override {
    std::map<Arena, int64_t> Sizes;
    for (auto Declared : getOperation().getOps<ArenaOp>())
      Sizes[Declared.getArena()] = Declared.getBytesAttr().getInt();
    for (auto Commands : getOperation().getOps<CommandsOp>()) {
      Replay Memory(Sizes);
      for (auto Launch : Commands.getOps<LaunchOp>())
        if (failed(Memory.run(Launch)))
          return signalPassFailure();
    }
    markAllAnalysesPreserved();
  }
};

} // namespace

} // namespace ingot
