/// \file
/// Takes the roots in program order. Each, with the shared values that it is
/// the first to need, joins a group that produces or reads what it reads, if
/// the loops agree and no cycle arises; otherwise it starts a group.

#include "compiler/analysis/FusionGroups.h"

#include "compiler/analysis/Dag.h"
#include "compiler/analysis/Placement.h"
#include "compiler/analysis/Rows.h"
#include "dialects/nn/Slices.h"
#include "runtime/abi/Cuda.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

/// Larger kernels gain nothing and compile slowly.
static constexpr size_t MostOpsInGroup = 256;
/// The latest groups that a root tries even if it shares nothing with them.
static constexpr size_t MostStrangers = 8;

static int64_t countOf(ReductionSpace Space) {
  return Space.Outer * Space.Reduced * Space.Inner;
}

static bool reduces(const FusionGroup &Group) {
  return Group.Kind == Skeleton::Row || Group.Kind == Skeleton::Column;
}

namespace {

/// A value and the pattern in which it is read: see Inlinable::getRepeat.
using Access = std::pair<Value, int64_t>;

/// What must go into one kernel along with a root.
struct Bundle : FusionGroup {
  llvm::SetVector<Access> Reads;
  /// Whether the root is a global's next value, made from its old one.
  bool Updates = false;

  /// At most: one for each value that it reads, and for each that it may store.
  size_t countPointers() const {
    size_t Count =
        DenseSet<Value>(llvm::from_range, llvm::make_first_range(Reads)).size();
    for (Operation *Member : Members)
      Count += Member->getNumResults();
    return Count;
  }
};

class Grouper {
public:
  Grouper(Block &Entry, FusionOptions Options)
      : Entry(Entry), Places(Entry, Options.Fuse), Options(Options) {}

  std::vector<FusionGroup> run();

private:
  void place(Operation *Root);
  Bundle gather(Operation *Root, Operation *&Misaligned) const;
  void cut(const Bundle &New);
  SmallVector<unsigned> findCandidates(const Bundle &New) const;
  const char *whyNotJoin(const Bundle &New, unsigned Id) const;
  FusionObstacle findObstacle(const Bundle &New) const;
  bool canFinish(unsigned Id, ArrayRef<unsigned> Needed) const;
  bool delaysScalars(unsigned Id, ArrayRef<unsigned> Needed) const;
  void join(const Bundle &New, unsigned Id);
  std::optional<unsigned> findProducer(Value V) const;

  Block &Entry;
  Placements Places;
  FusionOptions Options;
  std::vector<FusionGroup> Groups;
  Dag Order;
  DenseMap<Operation *, unsigned> GroupOf;
  /// The groups that read each value element by element.
  DenseMap<Value, SmallVector<unsigned>> Readers;
  DenseSet<Value> Stored;
  /// For each group, no fewer than its kernel takes.
  std::vector<size_t> Pointers;
  /// The groups that update a global.
  DenseSet<unsigned> Updaters;
  std::optional<unsigned> LastScalarGroup;
  /// The groups before this one are behind a fence or a command.
  unsigned FirstOpen = 0;
  bool IsFenced = false;
};

} // namespace

std::optional<unsigned> Grouper::findProducer(Value V) const {
  auto Found = GroupOf.find(V.getDefiningOp());
  return Found == GroupOf.end() ? std::nullopt : std::optional(Found->second);
}

/// Whether \p Root is written to a global that is among \p Reads.
static bool updatesGlobal(Operation *Root, ArrayRef<Access> Reads) {
  return llvm::any_of(Root->getUsers(), [&](Operation *User) {
    auto Write = dyn_cast<WriteOp>(User);
    return Write && llvm::any_of(Reads, [&](Access Each) {
             auto Old = Each.first.getDefiningOp<ReadOp>();
             return Old && Old.getGlobal() == Write.getGlobal();
           });
  });
}

/// Stops early, setting \p Misaligned, at a shared value that has no group yet
/// and is not read in step with the root.
Bundle Grouper::gather(Operation *Root, Operation *&Misaligned) const {
  Bundle New;
  New.Space.Outer = countOf(Root->getResult(0));
  if (auto Kernel = dyn_cast<Anchor>(Root))
    New.Kind = Kernel.getSkeleton();
  if (isCommand(Root))
    New.Kind = Skeleton::Library;
  if (auto Reduce = dyn_cast<ReduceOp>(Root))
    New.Space = Reduce.getSpace().value_or(New.Space);

  llvm::SetVector<Access> Seen;
  auto Include = [&](Operation *Op, int64_t Repeat) {
    New.Ops.insert(Op);
    for (OpOperand &Use : Op->getOpOperands()) {
      int64_t Own = isa<ReduceOp>(Op) ? 1 : 0;
      if (auto Inline = dyn_cast<Inlinable>(Op))
        Own = Inline.getRepeat(Use.getOperandNumber());
      Seen.insert({Use.get(), Repeat * Own});
    }
  };
  New.Members.push_back(Root);
  Include(Root, 1);
  for (size_t Next = 0; Next < Seen.size() && !Misaligned; ++Next) {
    auto [V, Repeat] = Seen[Next];
    Operation *Op = V.getDefiningOp();
    if (Places[Op] == Placement::Inline) {
      Include(Op, Repeat);
    } else if (Places[Op] != Placement::Shared || GroupOf.contains(Op)) {
      New.Reads.insert({V, Repeat});
    } else if (Repeat != 1) {
      Misaligned = Op;
    } else {
      New.Members.push_back(Op);
      Include(Op, 1);
    }
  }
  New.Updates = updatesGlobal(Root, New.Reads.getArrayRef());
  return New;
}

/// Gives kernels of their own to the operands of the first op of \p New that
/// needs too many pointers.
void Grouper::cut(const Bundle &New) {
  SmallVector<Operation *> Ops(New.Ops.getArrayRef());
  llvm::sort(Ops, std::mem_fn(&Operation::isBeforeInBlock));
  DenseMap<Operation *, DenseSet<Value>> Reach;
  for (Operation *Op : Ops) {
    DenseSet<Value> Own;
    if (Places[Op] != Placement::Inline)
      Own.insert_range(Op->getResults());
    for (Value Operand : Op->getOperands()) {
      if (auto Part = Reach.find(Operand.getDefiningOp()); Part != Reach.end())
        Own.insert_range(Part->second);
      else
        Own.insert(Operand);
    }
    if (Own.size() <= abi::MostPointers) {
      Reach[Op] = std::move(Own);
      continue;
    }
    for (Value Operand : Op->getOperands())
      if (Operation *Part = Operand.getDefiningOp();
          Reach.lookup(Part).size() > 1) {
        Places.store(Part);
        place(Part);
      }
    return;
  }
}

/// Producers come first, since joining one saves a store as well as a load.
SmallVector<unsigned> Grouper::findCandidates(const Bundle &New) const {
  SmallVector<unsigned> Producers, Siblings;
  for (auto [V, Repeat] : New.Reads) {
    if (std::optional<unsigned> Producer = findProducer(V))
      Producers.push_back(*Producer);
    if (Repeat == 1)
      llvm::append_range(Siblings, Readers.lookup(V));
  }
  if (LastScalarGroup)
    Siblings.push_back(*LastScalarGroup);
  // A turn of a recurrence is short, so each launch counts.
  if (auto Loop = dyn_cast<LoopOp>(Entry.getParentOp());
      Loop && !Loop.getLean())
    for (size_t Id = Groups.size();
         Id > FirstOpen && Groups.size() - Id < MostStrangers;)
      Siblings.push_back(--Id);
  llvm::sort(Producers, std::greater());
  llvm::sort(Siblings, std::greater());
  llvm::SmallSetVector<unsigned, 8> Candidates(llvm::from_range, Producers);
  Candidates.insert_range(Siblings);
  return SmallVector<unsigned>(Candidates.getArrayRef());
}

/// Whether \p New is elementwise, with an element for each total of \p Group.
static bool isAfterTotals(const FusionGroup &New, const FusionGroup &Group) {
  return New.Kind == Skeleton::Map && reduces(Group) &&
         New.Space.Outer == Group.Space.Outer * Group.Space.Inner;
}

/// Whether the loops of \p Group can compute \p New.
static bool fitsLoops(const FusionGroup &New, const FusionGroup &Group) {
  bool SameCount = countOf(New.Space) == countOf(Group.Space);
  switch (New.Kind) {
  case Skeleton::Map:
    if (Group.Kind == Skeleton::Scatter || Group.Kind == Skeleton::Attention ||
        Group.Kind == Skeleton::Library)
      return false;
    return SameCount || isAfterTotals(New, Group);
  case Skeleton::Row:
  case Skeleton::Column:
    return Group.Kind == Skeleton::Map
               ? SameCount
               : Group.Kind == New.Kind && Group.Space == New.Space;
  default:
    return false;
  }
}

/// Whether the two make a row kernel that also reduces bands of its rows.
static bool fitsBands(const FusionGroup &New, const FusionGroup &Group) {
  if (!reduces(New) || !reduces(Group) || New.Kind == Group.Kind)
    return false;
  ReductionSpace Rows = (New.Kind == Skeleton::Row ? New : Group).Space;
  const FusionGroup &Columns = New.Kind == Skeleton::Row ? Group : New;
  int64_t Sums = 0;
  for (Operation *Op :
       llvm::concat<Operation *const>(New.Members, Group.Members))
    if (auto Reduce = dyn_cast<ReduceOp>(Op);
        Reduce && Reduce.getSkeleton() == Skeleton::Column &&
        (Reduce.getSpace() != Columns.Space || ++Sums > MostBandSums))
      return false;
  // Nothing may follow the totals of a band.
  return canSumBands(Rows, Columns.Space) &&
         llvm::all_of(Columns.Members, [&](Operation *Op) {
           return isa<ReduceOp>(Op) ||
                  countOf(Op->getResult(0)) == countOf(Rows);
         });
}

/// Whether group \p Id should also do work on its totals that needs the groups
/// \p Needed. That saves little, so it must not hold the reduction up.
bool Grouper::canFinish(unsigned Id, ArrayRef<unsigned> Needed) const {
  if (Groups[Id].Kind == Skeleton::Column)
    return !Needed.empty() && *llvm::max_element(Needed) == Id;
  // The terms of a gradient's norm would each wait for the one before.
  return Groups[Id].Space.Outer > 1 ||
         llvm::all_of(Needed, [&](unsigned Other) {
           return Other == Id || !reduces(Groups[Other]);
         });
}

/// Whether group \p Id has scalars that a recomputation uses, and would have to
/// wait for a later one of \p Needed. All that follows them would wait too.
bool Grouper::delaysScalars(unsigned Id, ArrayRef<unsigned> Needed) const {
  const FusionGroup &Group = Groups[Id];
  return IsFenced && Group.Kind == Skeleton::Map && Group.Space.Outer == 1 &&
         llvm::any_of(Needed, [&](unsigned Other) { return Other > Id; }) &&
         llvm::any_of(Group.Members, [&](Operation *Member) {
           return Stored.contains(Member->getResult(0));
         });
}

/// Null if \p New can join the group \p Id.
const char *Grouper::whyNotJoin(const Bundle &New, unsigned Id) const {
  const FusionGroup &Group = Groups[Id];
  if (Id < FirstOpen)
    return IsFenced ? "it is put off to save memory"
                    : "a loop or a collective lies between them";
  if (!fitsLoops(New, Group) && !(Options.Bands && fitsBands(New, Group)))
    return Group.Kind == Skeleton::Map || reduces(Group) ||
                   Group.Kind == Skeleton::Matmul
               ? (New.Kind == Skeleton::Map
                      ? "it has another number of elements"
                      : "a reduction needs other loops")
               : "that kernel takes no further ops";
  if (Group.Ops.size() + New.Ops.size() > MostOpsInGroup ||
      Pointers[Id] + New.countPointers() > abi::MostPointers)
    return "the kernel would be too large";
  if ((New.Updates && reduces(Group)) ||
      (Updaters.contains(Id) && reduces(New)))
    return "a reduction cannot update in place";
  SmallVector<unsigned> Needed;
  for (auto [V, Repeat] : New.Reads) {
    std::optional<unsigned> Producer = findProducer(V);
    if (!Producer)
      continue;
    if (Producer == Id && V.getDefiningOp<BarrierOp>())
      return "the model has a barrier there";
    bool InRow = Group.Kind == Skeleton::Row && Repeat == Group.Space.Reduced;
    if (Producer == Id && Repeat != 1 && !InRow)
      return "it reads the elements in another order than they are computed";
    Needed.push_back(*Producer);
  }
  if (isAfterTotals(New, Group) && !canFinish(Id, Needed))
    return "it would hold a reduction up";
  if (Order.anyWaitsFor(Needed, Id) || delaysScalars(Id, Needed))
    return "it also needs a result that comes later";
  return nullptr;
}

/// About the largest value that \p New, which can join no group, takes from
/// one. Of equal ones that is the latest.
FusionObstacle Grouper::findObstacle(const Bundle &New) const {
  FusionObstacle Found;
  if (New.Kind != Skeleton::Map && !reduces(New))
    return Found;
  std::pair<int64_t, unsigned> Best;
  for (Operation *Op : New.Ops)
    for (Value V : Op->getOperands())
      if (std::optional<unsigned> Id = findProducer(V);
          Id && std::pair(countOf(V), *Id) > Best) {
        Best = {countOf(V), *Id};
        Found.Stored = V;
      }
  if (Found.Stored)
    Found.Reason = whyNotJoin(New, Best.second);
  return Found;
}

void Grouper::join(const Bundle &New, unsigned Id) {
  FusionGroup &Group = Groups[Id];
  if (Group.Kind == Skeleton::Map || New.Kind == Skeleton::Row) {
    Group.Kind = New.Kind;
    Group.Space = New.Space;
  }
  if (Group.Kind == Skeleton::Map && Group.Space.Outer == 1)
    LastScalarGroup = Id;
  if (New.Updates)
    Updaters.insert(Id);
  Pointers[Id] += New.countPointers();
  Group.Members.append(New.Members);
  Group.Ops.insert_range(New.Ops);
  for (Operation *Member : New.Members)
    GroupOf[Member] = Id;
  for (auto [V, Repeat] : New.Reads) {
    if (Repeat == 1)
      Readers[V].push_back(Id);
    if (std::optional<unsigned> Producer = findProducer(V);
        Producer && Producer != Id) {
      Order.addEdge(*Producer, Id);
      Stored.insert(V);
    }
  }
}

void Grouper::place(Operation *Root) {
  while (!GroupOf.contains(Root)) {
    Operation *Misaligned = nullptr;
    Bundle New = gather(Root, Misaligned);
    if (Misaligned) {
      place(Misaligned);
      continue;
    }
    if (!isCommand(Root) && New.countPointers() > abi::MostPointers) {
      cut(New);
      continue;
    }
    if (Options.Fuse)
      for (unsigned Id : findCandidates(New))
        if (!whyNotJoin(New, Id))
          return join(New, Id);
    FusionObstacle Apart =
        Options.Fuse && Options.Explains ? findObstacle(New) : FusionObstacle();
    Groups.emplace_back().Apart = Apart;
    Pointers.push_back(0);
    join(New, Order.addNode());
  }
}

std::vector<FusionGroup> Grouper::run() {
  for (Operation &Op : Entry) {
    if (Places[&Op] == Placement::Root)
      place(&Op);
    if (auto Write = dyn_cast<WriteOp>(Op))
      Stored.insert(Write.getValue());
    // A kernel that took in later work might have to wait for the command.
    if (isa<FenceOp>(Op) || isCommand(&Op)) {
      FirstOpen = Groups.size();
      IsFenced = isa<FenceOp>(Op);
    }
  }
  for (FusionGroup &Group : Groups)
    for (Operation *Member : Group.Members)
      for (Value Result : Member->getResults())
        if (Stored.contains(Result) || Member->getNumResults() > 1)
          Group.Outputs.push_back(Result);

  std::vector<FusionGroup> Sorted;
  for (unsigned Id : Order.sort())
    Sorted.push_back(std::move(Groups[Id]));
  return Sorted;
}

std::vector<FusionGroup> ingot::findFusionGroups(Block &Entry,
                                                 FusionOptions Options) {
  return Grouper(Entry, Options).run();
}
