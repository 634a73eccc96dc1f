/// \file
/// Groups collectives into buckets, starts each as early as it can, and waits
/// for it as late as it may.

#include "compiler/analysis/Homes.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SCHEDULECOLLECTIVESPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("schedule-collectives");

/// The last bucket cannot overlap anything, so there are several; and each pays
/// the link's latency, so none is tiny.
static int64_t chooseBucketBytes(int64_t Total) {
  constexpr int64_t Buckets = 12, Least = 256 << 10, Most = 32 << 20;
  return std::clamp(Total / Buckets, Least, Most);
}

namespace {

/// Collectives that start together. Places are those of the graph's ops.
struct Bucket {
  SmallVector<CollectiveOp> Ops;
  int64_t Bytes = 0;
  /// It may start before the first, and must end before the second.
  size_t Ready = 0, Needed = 0;

  CollectiveOp first() const { return Ops.front(); }
};

class Scheduler {
public:
  Scheduler(Block &Graph, std::optional<int64_t> Window);

  /// Gives the number of buckets.
  int64_t run();

private:
  Bucket findWindow(CollectiveOp Op) const;
  size_t findHorizon(size_t Needed) const;
  void keepToWindow(MutableArrayRef<Bucket> All, int64_t Bytes) const;
  SmallVector<Bucket> fillBuckets() const;
  void insertAt(size_t Place) {
    B.setInsertionPoint(&Graph, Place < Ops.size() ? Ops[Place]->getIterator()
                                                   : Graph.end());
  }

  Block &Graph;
  std::optional<int64_t> Window;
  OpBuilder B;
  DenseMap<Value, StringRef> Homes;
  std::vector<Operation *> Ops;
  DenseMap<Operation *, size_t> Places;
  /// For each global, the place after the last op that reads its old value.
  DenseMap<StringRef, size_t> Freed;
};

} // namespace

Scheduler::Scheduler(Block &Graph, std::optional<int64_t> Window)
    : Graph(Graph), Window(Window), B(Graph.getParentOp()),
      Homes(findHomes(Graph)) {
  for (Operation &Op : Graph) {
    Places[&Op] = Ops.size();
    Ops.push_back(&Op);
    for (Value Operand : Op.getOperands())
      if (auto Read = Operand.getDefiningOp<ReadOp>())
        Freed[Read.getGlobal()] = Ops.size();
  }
}

/// Neither end lies within a horizontal group.
Bucket Scheduler::findWindow(CollectiveOp Op) const {
  Bucket Own{{Op}, bytesOf(Op.getInput()), 0, Ops.size()};
  Own.Ready = std::max(Places.at(Op.getInput().getDefiningOp()) + 1,
                       Freed.lookup(Homes.lookup(Op)));
  while (runsWithPrevious(Ops[Own.Ready]))
    ++Own.Ready;
  for (Operation *User : Op->getUsers())
    if (!isa<WriteOp>(User))
      Own.Needed = std::min(Own.Needed, Places.at(User));
  while (Own.Needed < Ops.size() && runsWithPrevious(Ops[Own.Needed]))
    --Own.Needed;
  return Own;
}

/// Has each of \p Some start only when it and those that are needed before it
/// come to \p Window bytes, but in time to run beside one of them.
static void startLate(SmallVector<Bucket *> Some, int64_t Window) {
  std::ranges::sort(Some, {},
                    [](Bucket *Each) { return std::pair(Each->Needed, Each); });
  int64_t Bytes = 0;
  size_t Oldest = 0, Floor = 0;
  for (Bucket *Each : Some) {
    for (Bytes += bytesOf(Each->first());
         Bytes > Window && Some[Oldest]->Needed < Each->Needed; ++Oldest) {
      Bytes -= bytesOf(Some[Oldest]->first());
      Floor = Some[Oldest]->Needed;
    }
    Each->Ready = std::max(Each->Ready, Floor);
  }
}

/// Has each of \p Some end once it and those that start after it come to more
/// than \p Window bytes.
static void endEarly(SmallVector<Bucket *> Some, int64_t Window) {
  std::ranges::sort(Some, {},
                    [](Bucket *Each) { return std::pair(Each->Ready, Each); });
  int64_t Bytes = 0;
  size_t Oldest = 0;
  for (Bucket *Each : Some)
    for (Bytes += Each->Bytes;
         Bytes > Window && Some[Oldest]->Ready < Each->Ready; ++Oldest) {
      Bytes -= Some[Oldest]->Bytes;
      Some[Oldest]->Needed = std::min(Some[Oldest]->Needed, Each->Ready);
    }
}

static bool streams(Operation *Op) {
  auto Loop = dyn_cast<LoopOp>(Op);
  return Loop && Loop.getStreams();
}

/// The earliest that anything is fetched for the place \p Needed. The first of
/// a run, such as the update's, would otherwise lie idle through all before it.
size_t Scheduler::findHorizon(size_t Needed) const {
  constexpr size_t Reach = 256;
  size_t Place = Needed;
  while (Place > 0 && Needed - Place < Reach && !streams(Ops[Place - 1]))
    --Place;
  while (Place < Needed && runsWithPrevious(Ops[Place]))
    ++Place;
  return Place;
}

/// A collective holds memory from its start to its end. One may feed another,
/// as a copy of a share feeds its gather, and then ends where that starts.
void Scheduler::keepToWindow(MutableArrayRef<Bucket> All, int64_t Bytes) const {
  DenseMap<Value, Bucket *> Own;
  SmallVector<Bucket *> Leaving, Gathers, Copies;
  for (Bucket &Each : All) {
    Collective Kind = Each.first().getKind();
    Own[Each.first()] = &Each;
    if (Kind == Collective::ToCard)
      Copies.push_back(&Each);
    else if (Kind == Collective::AllGather && !Homes.contains(Each.first()))
      Gathers.push_back(&Each);
    else if (Kind == Collective::ToHost || Kind == Collective::ReduceScatter)
      Leaving.push_back(&Each);
  }
  auto FindSource = [&](const Bucket *Each) {
    return Own.lookup(Each->first().getInput());
  };
  endEarly(Leaving, Bytes);
  for (Bucket *Each : Gathers)
    if (Bucket *Source = FindSource(Each))
      Each->Ready = Source->Ready;
  auto Delay = [&](ArrayRef<Bucket *> Some) {
    for (Bucket *Each : Some)
      Each->Ready = std::max(Each->Ready, findHorizon(Each->Needed));
    startLate(llvm::to_vector(Some), Bytes);
  };
  Delay(Gathers);
  for (Bucket *Each : Gathers)
    if (Bucket *Source = FindSource(Each))
      Source->Needed = std::min(Source->Needed, Each->Ready);
  for (Bucket *Each : Copies)
    if (Bucket *Source = FindSource(Each))
      Each->Ready = Source->Needed;
  Delay(Copies);
  for (Bucket &Each : All)
    if (Bucket *Source = FindSource(&Each)) {
      Source->Needed = std::max(Source->Needed, Source->Ready);
      Each.Ready = std::max(Each.Ready, Source->Needed);
      Each.Needed = std::max(Each.Needed, Each.Ready);
    }
}

/// In the order in which they can start.
SmallVector<Bucket> Scheduler::fillBuckets() const {
  auto All = llvm::map_to_vector(Graph.getOps<CollectiveOp>(),
                                 [&](auto Op) { return findWindow(Op); });
  if (Window)
    keepToWindow(All, *Window);
  auto Sort = [&](SmallVectorImpl<Bucket> &Buckets) {
    std::ranges::sort(Buckets, {}, [&](const Bucket &Each) {
      return std::pair(Each.Ready, Places.at(Each.Ops.front()));
    });
  };
  Sort(All);
  int64_t Total = 0;
  for (const Bucket &Each : All)
    Total += Each.Bytes;
  SmallVector<Bucket> Buckets;
  // Only neighbours share a bucket: an earlier one would wait for the others.
  DenseMap<std::pair<Type, size_t>, size_t> Filling;
  std::vector<size_t> Waves(Ops.size());
  for (size_t Place = 1; Place < Ops.size(); ++Place)
    Waves[Place] = Waves[Place - 1] + (isa<CollectiveOp>(Ops[Place - 1]) &&
                                       !isa<CollectiveOp>(Ops[Place]));
  for (Bucket &Next : All) {
    CollectiveOp Op = Next.Ops.front();
    size_t Number = Buckets.size();
    if (Op.getKind() == Collective::AllReduce) {
      size_t &Open =
          Filling.try_emplace({elementOf(Op), Waves[Places.at(Op)]}, Number)
              .first->second;
      if (Open < Number && (Buckets[Open].Bytes >= chooseBucketBytes(Total) ||
                            Buckets[Open].Needed < Next.Ready))
        Open = Number;
      Number = Open;
    }
    if (Number == Buckets.size()) {
      Buckets.push_back(Next);
      continue;
    }
    Bucket &Own = Buckets[Number];
    Own.Ops.push_back(Op);
    Own.Bytes += Next.Bytes;
    Own.Ready = Next.Ready;
    Own.Needed = std::min(Own.Needed, Next.Needed);
  }
  Sort(Buckets);
  return Buckets;
}

int64_t Scheduler::run() {
  SmallVector<Bucket> Buckets = fillBuckets();
  SmallVector<StartOp> Starts;
  // The first start that takes each value, and its place.
  DenseMap<Value, std::pair<StartOp, size_t>> Takers;
  for (Bucket &Each : Buckets) {
    insertAt(Each.Ready);
    Starts.push_back(StartOp::create(
        B, Each.Ops.front().getLoc(), Each.Ops.front().getKind(),
        llvm::map_to_vector(
            Each.Ops, [](CollectiveOp Op) -> Value { return Op.getInput(); })));
    for (Value Input : Starts.back().getInputs())
      Takers.try_emplace(Input, Starts.back(), Each.Ready);
  }
  for (auto [Each, Start] : llvm::zip_equal(Buckets, Starts)) {
    insertAt(Each.Needed);
    for (CollectiveOp Op : Each.Ops)
      if (auto [Taker, Place] = Takers.lookup(Op);
          Taker && Place == Each.Needed)
        B.setInsertionPoint(Taker);
    auto Results = llvm::map_to_vector(
        Each.Ops, [](CollectiveOp Op) -> Value { return Op; });
    auto Wait = WaitOp::create(B, Start.getLoc(),
                               ValueRange(Results).getTypes(), Start);
    for (auto [Old, New] : llvm::zip_equal(Results, Wait.getResults()))
      Old.replaceAllUsesWith(New);
  }
  for (Operation *Op : Ops)
    if (isa<CollectiveOp>(Op))
      Op->erase();
    else if (isa<WriteOp>(Op))
      Op->moveBefore(&Graph, Graph.end());
  return std::ssize(Buckets);
}

namespace {
struct ScheduleCollectives
    : impl::ScheduleCollectivesPassBase<ScheduleCollectives> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    for (Block *Graph : listGraphs(getOperation())) {
      if (Graph->getOps<CollectiveOp>().empty())
        continue;
      int64_t Buckets =
          Scheduler(*Graph, Settings ? Settings.getWindow() : std::nullopt)
              .run();
      if (Buckets > 2 && isInStep(Graph->getParentOp()))
        Remark.decided(Graph->getParentOp()->getLoc(),
                       "{0} collectives each start as soon as their tensors "
                       "are ready, and run beside the kernels that follow",
                       Buckets);
      Remark.count(Graph->getParentOp(), "buckets", Buckets);
    }
  }
};
} // namespace

} // namespace ingot
