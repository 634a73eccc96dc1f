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
#include "dialects/nn/Ops.h"
#include "mlir/IR/Builders.h"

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

/// The calls of one entry, as tasks.
class Calls {
public:
  Calls(EntryOp Entry, SymbolTable &Symbols);

  /// Puts each call at its place among \p Places.
  void arrange(ArrayRef<unsigned> Places);

  TaskList List;

private:
  void add(CallOp Call, RoutineOp Routine);

  EntryOp Entry;
  SmallVector<CallOp> Ops;
  DenseMap<Value, StringRef> Homes;
  DenseSet<StringRef> Awaited;
  DenseMap<StringRef, SmallVector<unsigned>> OldReaders;
  DenseMap<Value, unsigned> Producers, BufferOf;
};

} // namespace

Calls::Calls(EntryOp Entry, SymbolTable &Symbols)
    : Entry(Entry), Homes(findHomes(Entry)) {
  Lifetimes Live = findLifetimes(Entry, Symbols);
  List.Buffers = std::move(Live.Buffers);
  BufferOf = std::move(Live.BufferOf);
  for (auto Exchange : Entry.getOps<ExchangeOp>())
    if (Exchange.getKind() != Collective::AllGather)
      Awaited.insert(Exchange.getSource());
  for (auto Call : Entry.getOps<CallOp>())
    add(Call, Symbols.lookup<RoutineOp>(Call.getRoutine()));
}

void Calls::add(CallOp Call, RoutineOp Routine) {
  unsigned Id = Ops.size();
  Ops.push_back(Call);
  Task &New = List.Tasks.emplace_back();
  New.Kind = classify(Routine);
  for (Value Input : Call.getInputs()) {
    if (auto Producer = Producers.find(Input); Producer != Producers.end())
      New.Follows.push_back(Producer->second);
    if (auto Found = BufferOf.find(Input); Found != BufferOf.end())
      New.Reads.push_back(Found->second);
  }
  for (OpResult Result : Call.getResults()) {
    Producers[Result] = Id;
    if (auto Home = Homes.find(Result); Home != Homes.end()) {
      llvm::append_range(New.Follows, OldReaders[Home->second]);
      New.IsAwaited |= Awaited.contains(Home->second);
    } else if (!Routine.getOverwritten(Result.getResultNumber())) {
      New.Creates.push_back(BufferOf.at(Result));
    }
  }
  for (Value Input : Call.getInputs())
    if (auto Read = Input.getDefiningOp<ReadOp>())
      OldReaders[Read.getGlobal()].push_back(Id);
}

void Calls::arrange(ArrayRef<unsigned> Places) {
  std::map<unsigned, SmallVector<CallOp>> Groups;
  for (auto [Call, Place] : llvm::zip_equal(Ops, Places))
    Groups[Place].push_back(Call);
  Block *Body = Entry.getBody();
  mlir::Builder B(Entry.getContext());
  int64_t Number = 0;
  for (ArrayRef<CallOp> Members : llvm::make_second_range(Groups)) {
    for (CallOp Call : Members) {
      Call->moveBefore(Body, Body->end());
      if (Members.size() > 1)
        Call->setAttr(ConcurrentAttribute, B.getI64IntegerAttr(Number));
    }
    Number += Members.size() > 1;
  }
  for (WriteOp Write : llvm::to_vector(Entry.getOps<WriteOp>()))
    Write->moveBefore(Body, Body->end());
}

namespace {
struct FuseHorizontally : impl::FuseHorizontallyPassBase<FuseHorizontally> {
  void runOnOperation() override {
    SymbolTable Symbols(getOperation());
    std::vector<Calls> Step;
    int64_t ArenaBytes = 0;
    for (auto Entry : getOperation().getOps<EntryOp>()) {
      if (Entry.getKind() != EntryKind::Train)
        continue;
      const TaskList &List = Step.emplace_back(Entry, Symbols).List;
      ArenaBytes = std::max(ArenaBytes, measureArena(List.Buffers));
    }
    for (Calls &Entry : Step)
      Entry.arrange(findHorizontalGroups(Entry.List, ArenaBytes));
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
