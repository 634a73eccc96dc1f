/// \file
/// Orders the calls of a step so that those which can share a launch are
/// neighbours, and marks them.

#include "compiler/analysis/Homes.h"
#include "compiler/analysis/Lifetimes.h"
#include "compiler/analysis/Rows.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "compiler/targets/cuda/HorizontalGroups.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/nn/Loops.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_FUSEHORIZONTALLYPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("fuse-horizontally");

/// The groups of a launch all have the lanes and registers of its neediest
/// part, so only parts that are much alike should share one.
static std::optional<int64_t> classify(RoutineOp Routine) {
  // The sign tells these apart from the lengths of rows.
  enum Kind : int8_t { Maps = -1, LightColumns = -2, HeavyColumns = -3 };
  constexpr unsigned MostLightCost = 24;
  switch (Routine.getSkeleton()) {
  case Skeleton::Map:
    return Maps;
  case Skeleton::Column: {
    unsigned Cost = 0;
    for (auto Op : Routine.getOps<Inlinable>())
      Cost += Op.getCost();
    return Cost > MostLightCost ? HeavyColumns : LightColumns;
  }
  case Skeleton::Row: {
    ReductionSpace Space;
    for (auto Reduce : Routine.getOps<ReduceOp>()) {
      if (Reduce.getSkeleton() != Skeleton::Row)
        return std::nullopt;
      Space = Reduce.getSpace().value_or(Space);
    }
    return shareRows(Space) == RowShare::Group ? 0 : Space.Reduced;
  }
  case Skeleton::Scatter:
    return Routine.getOps<DistributeOp>().empty() ? std::optional<int64_t>()
                                                  : Maps;
  default:
    return std::nullopt;
  }
}

namespace {

/// The steps of one graph, as tasks. None passes a loop or a collective.
class Calls {
public:
  Calls(Block &Graph, SymbolTable &Symbols);

  /// Puts each call at its place among \p Places.
  void arrange(ArrayRef<unsigned> Places);

  TaskList List;

private:
  void add(Operation &Step);

  Block &Graph;
  SymbolTable &Symbols;
  SmallVector<Operation *> Ops;
  DenseMap<Value, StringRef> Homes;
  /// The last loop or collective, if any, and all tasks since.
  SmallVector<unsigned> Stretch;
  DenseMap<StringRef, SmallVector<unsigned>> OldReaders;
  DenseMap<Value, unsigned> Producers;
  Lifetimes Live;
  DenseSet<unsigned> Created;
};

} // namespace

Calls::Calls(Block &Graph, SymbolTable &Symbols)
    : Graph(Graph), Symbols(Symbols), Homes(findHomes(Graph)),
      Live(findLifetimes(Graph, Symbols)) {
  List.Buffers = Live.Buffers;
  for (Operation &Step : llvm::make_filter_range(Graph, isStep))
    add(Step);
}

static bool isSummed(Value V) {
  return llvm::any_of(V.getUsers(), [](Operation *User) {
    auto Sum = dyn_cast<CollectiveOp>(User);
    return Sum && sums(Sum.getKind());
  });
}

void Calls::add(Operation &Step) {
  unsigned Id = Ops.size();
  Ops.push_back(&Step);
  Task &New = List.Tasks.emplace_back();
  if (auto Call = dyn_cast<CallOp>(Step)) {
    New.Kind = classify(Symbols.lookup<RoutineOp>(Call.getRoutine()));
    if (!Stretch.empty() && isCommand(Ops[Stretch.front()]))
      New.Follows.push_back(Stretch.front());
  } else {
    New.Follows = std::exchange(Stretch, {});
  }
  Stretch.push_back(Id);
  if (auto Scratch = Live.ScratchOf.find(&Step);
      Scratch != Live.ScratchOf.end())
    New.Creates.push_back(Scratch->second);
  for (Value Input : Step.getOperands()) {
    if (auto Producer = Producers.find(Input); Producer != Producers.end())
      New.Follows.push_back(Producer->second);
    if (auto Found = Live.BufferOf.find(Input); Found != Live.BufferOf.end())
      New.Reads.push_back(Found->second);
  }
  for (Value Result : Step.getResults()) {
    Producers[Result] = Id;
    New.IsAwaited |= isSummed(Result);
    if (auto Home = Homes.find(Result); Home != Homes.end())
      llvm::append_range(New.Follows, OldReaders[Home->second]);
    else if (auto Own = Live.BufferOf.find(Result);
             Own != Live.BufferOf.end() && Created.insert(Own->second).second)
      New.Creates.push_back(Own->second);
  }
  for (Value Input : Step.getOperands())
    if (auto Read = Input.getDefiningOp<ReadOp>())
      OldReaders[Read.getGlobal()].push_back(Id);
}

void Calls::arrange(ArrayRef<unsigned> Places) {
  std::map<unsigned, SmallVector<Operation *>> Groups;
  for (auto [Step, Place] : llvm::zip_equal(Ops, Places))
    Groups[Place].push_back(Step);
  mlir::Builder B(Graph.getParentOp());
  int64_t Number = 0;
  for (ArrayRef<Operation *> Members : llvm::make_second_range(Groups)) {
    for (Operation *Step : Members) {
      Step->moveBefore(&Graph, Graph.end());
      if (Members.size() > 1)
        Step->setAttr(ConcurrentAttribute, B.getI64IntegerAttr(Number));
    }
    Number += Members.size() > 1;
  }
  for (WriteOp Write : llvm::to_vector(Graph.getOps<WriteOp>()))
    Write->moveBefore(&Graph, Graph.end());
}

namespace {
struct FuseHorizontally : impl::FuseHorizontallyPassBase<FuseHorizontally> {
  void runOnOperation() override {
    SymbolTable Symbols(getOperation());
    for (Block *Graph : listGraphs(getOperation())) {
      if (!isInStep(Graph->getParentOp()))
        continue;
      Calls Steps(*Graph, Symbols);
      Steps.arrange(
          findHorizontalGroups(Steps.List, measureArena(Steps.List.Buffers)));
    }
    int64_t Members = 0, Groups = 0;
    getOperation().walk([&](CallOp Call) {
      Members += Call->hasAttr(ConcurrentAttribute);
      Groups += Call->hasAttr(ConcurrentAttribute) && !runsWithPrevious(Call);
    });
    if (Groups != 0)
      Remark.decided(getOperation(),
                     "{0} kernels form {1}, whose members can share a launch "
                     "since none needs another",
                     Members, formatNoun(Groups, "group", "groups"));
  }
};
} // namespace

} // namespace ingot
