/// \file
/// List scheduling by liveness. The order is the program's, but after the
/// forward pass a step that leaves no more memory live than it found runs as
/// soon as its operands exist. Being greedy, it does not start a chain that
/// grows first and pays off later.

#include "compiler/analysis/Placement.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/nn/Loops.h"
#include "llvm/ADT/SetVector.h"

#include <queue>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SCHEDULEPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("schedule");

namespace {

/// An op whose results are stored. Inlined ops are a part of each step that
/// uses them.
struct Step {
  Operation *Op;
  /// The stored values that it reads.
  llvm::SmallSetVector<Value, 4> Reads;
  /// How many of those do not exist yet.
  size_t Missing = 0;
  /// Whether its results go into globals, at once or through such steps alone.
  bool IsSink = false;
  bool IsForward = false;
};

class Scheduler {
public:
  explicit Scheduler(BackwardStartOp Start);

  void run();

private:
  bool isSink(const Step &Each) const;
  bool shouldRunEarly(const Step &Each) const;
  void consider(size_t Number);
  void emit(Operation *Op);
  void finish(const Step &Done);
  bool hasRun(Operation *Op) const { return Op->getBlock() == &Order; }

  BackwardStartOp Start;
  Block &Entry;
  /// In the program's order.
  std::vector<Step> Steps;
  DenseMap<Operation *, size_t> NumberOf;
  /// The steps that read each stored value, and how many have yet to run.
  DenseMap<Value, SmallVector<size_t>> Readers;
  DenseMap<Value, size_t> Unread;
  /// The ops that have their place, in order.
  Block Order;
  /// In the order in which they qualified, so that none waits behind a chain.
  std::queue<Operation *> Early;
};

} // namespace

static bool isWritten(Value V) {
  return llvm::any_of(V.getUsers(), llvm::IsaPred<WriteOp>);
}

/// Whether \p V goes to the other replicas, as soon as it exists.
static bool isSummed(Value V) {
  while (V.hasOneUse() && isa<ReshapeOp>(*V.user_begin()))
    V = V.user_begin()->getResult(0);
  return llvm::any_of(V.getUsers(), llvm::IsaPred<CollectiveOp>);
}

Scheduler::Scheduler(BackwardStartOp Start)
    : Start(Start), Entry(*Start->getBlock()) {
  Placements Places(Entry, /*Fuse=*/true);
  DenseMap<Operation *, llvm::SmallSetVector<Value, 4>> Inlined;
  bool IsForward = true;
  for (Operation &Op : Entry) {
    IsForward = IsForward && &Op != Start;
    Placement Place = Places[&Op];
    if (Place == Placement::Given)
      continue;
    llvm::SmallSetVector<Value, 4> Reads;
    for (Value Operand : Op.getOperands()) {
      if (NumberOf.contains(Operand.getDefiningOp())) {
        Reads.insert(Operand);
      } else if (auto Part = Inlined.find(Operand.getDefiningOp());
                 Part != Inlined.end()) {
        Reads.insert_range(Part->second);
        if (Operand.hasOneUse())
          Inlined.erase(Part);
      }
    }
    if (Place == Placement::Inline) {
      if (!Reads.empty())
        Inlined[&Op] = std::move(Reads);
      continue;
    }
    for (Value Read : Reads) {
      Readers[Read].push_back(Steps.size());
      ++Unread[Read];
    }
    NumberOf[&Op] = Steps.size();
    Steps.push_back({.Op = &Op,
                     .Reads = Reads,
                     .Missing = Reads.size(),
                     .IsForward = IsForward});
  }
  for (Step &Each : llvm::reverse(Steps))
    Each.IsSink = isSink(Each);
}

bool Scheduler::isSink(const Step &Each) const {
  return llvm::all_of(Each.Op->getResults(), [&](Value Result) {
    return isWritten(Result) || isSummed(Result) ||
           llvm::all_of(Readers.lookup(Result), [&](size_t Reader) {
             return Steps[Reader].IsSink && Steps[Reader].Reads.size() == 1;
           });
  });
}

bool Scheduler::shouldRunEarly(const Step &Each) const {
  // A collective starts early wherever it stands, but its users would wait.
  if (Each.IsForward || isCommand(Each.Op))
    return false;
  if (Each.IsSink)
    return true;
  // What the forward pass keeps is for `recompute` to decide.
  if (!hasRun(Start))
    return false;
  // A reduction's result is small, and its input is still in the cache.
  if (isa<ReduceOp>(Each.Op))
    return true;
  int64_t Growth = 0;
  for (Value Result : Each.Op->getResults())
    Growth += Result.use_empty() ? 0 : bytesOf(Result);
  for (Value Read : Each.Reads)
    Growth -= Unread.at(Read) == 1 && !isWritten(Read) ? bytesOf(Read) : 0;
  return Growth <= 0;
}

void Scheduler::consider(size_t Number) {
  const Step &Each = Steps[Number];
  if (Each.Missing == 0 && !hasRun(Each.Op) && shouldRunEarly(Each))
    Early.push(Each.Op);
}

void Scheduler::finish(const Step &Done) {
  for (Value Read : Done.Reads)
    if (--Unread[Read] == 1)
      for (size_t Reader : Readers[Read])
        consider(Reader);
  for (Value Result : Done.Op->getResults())
    for (size_t Reader : Readers[Result]) {
      --Steps[Reader].Missing;
      consider(Reader);
    }
}

/// With the inlined ops that it needs, whose depth the placements bound.
void Scheduler::emit(Operation *Op) {
  if (hasRun(Op))
    return;
  for (Value Operand : Op->getOperands())
    emit(Operand.getDefiningOp());
  Op->moveBefore(&Order, Order.end());
  if (auto Found = NumberOf.find(Op); Found != NumberOf.end())
    finish(Steps[Found->second]);
}

void Scheduler::run() {
  int64_t Moved = 0;
  while (!Entry.empty()) {
    emit(&Entry.front());
    if (!Entry.empty() && isa<CollectiveOp>(Entry.front()) &&
        isa<CollectiveOp>(Order.back()))
      continue;
    for (; !Early.empty(); Early.pop()) {
      Moved += hasRun(Early.front()) ? 0 : 1;
      emit(Early.front());
    }
  }
  Entry.getOperations().splice(Entry.end(), Order.getOperations());
  Remark.count(Start, "ops-run-early", Moved);
}

namespace {
struct Schedule : impl::SchedulePassBase<Schedule> {
  void runOnOperation() override {
    for (Block *Graph : listGraphs(getOperation()))
      if (auto Starts = Graph->getOps<BackwardStartOp>(); !Starts.empty())
        Scheduler(*Starts.begin()).run();
  }
};
} // namespace

} // namespace ingot
