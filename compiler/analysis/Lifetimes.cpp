#include "compiler/analysis/Lifetimes.h"

#include "compiler/analysis/Homes.h"
#include "dialects/exec/Ops.h"
#include "runtime/abi/Kernel.h"

#include <climits>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

int64_t countPadded(Value Share) {
  auto Settings =
      exec::SettingsOp::of(Share.getDefiningOp()->getParentOfType<ModuleOp>());
  return bytesOf(Share) * (Settings ? Settings.getReplicasAttr().getInt() : 1);
}

/// The operand whose place \p Result takes, or null.
static Value findTaken(OpResult Result, const SymbolTable &Symbols) {
  Operation *Op = Result.getOwner();
  unsigned Number = Result.getResultNumber();
  if (auto Call = dyn_cast<CallOp>(Op)) {
    std::optional<unsigned> Input =
        Symbols.lookup<RoutineOp>(Call.getRoutine()).getOverwritten(Number);
    return Input ? Call.getInputs()[*Input] : Value();
  }
  if (auto Loop = dyn_cast<LoopOp>(Op))
    return Number < Loop.getCarried().size() ? Loop.getCarried()[Number]
                                             : Value();
  if (auto Wait = dyn_cast<WaitOp>(Op))
    Op = Wait.getStart();
  auto Kind = Op->getAttrOfType<CollectiveAttr>("kind");
  return Kind.getValue() == Collective::AllReduce ? Op->getOperand(Number)
                                                  : Value();
}

static bool isOnHost(OpResult Result) {
  Operation *Op = Result.getOwner();
  if (auto Loop = dyn_cast<LoopOp>(Op))
    return Result.getResultNumber() < Loop.getCarried().size() &&
           isOnHost(
               cast<OpResult>(Loop.getCarried()[Result.getResultNumber()]));
  if (auto Wait = dyn_cast<WaitOp>(Op))
    return Wait.getStart().getKind() == Collective::ToHost;
  auto Copy = dyn_cast<CollectiveOp>(Op);
  return Copy && Copy.getKind() == Collective::ToHost;
}

/// One kernel may store a turn's places in many stacks at once. If those lay
/// whole pages apart, they would compete for the same sets of a cache.
static int64_t findRoom(OpResult Result) {
  constexpr int64_t Page = 4096;
  bool Crowds = isa<LoopOp>(Result.getOwner()) && bytesOf(Result) % Page == 0;
  return bytesOf(Result) + (Crowds ? int64_t{abi::ArenaAlignment} : 0);
}

namespace {

class Finder {
public:
  Finder(Block &Graph, const SymbolTable &Symbols, bool OnHost)
      : Graph(Graph), Symbols(Symbols), OnHost(OnHost),
        Homes(findHomes(Graph)) {}

  Lifetimes run();

private:
  unsigned add(int64_t Bytes) {
    Found.Buffers.push_back({Bytes, UINT_MAX, 0});
    return Found.Buffers.size() - 1;
  }
  void touch(unsigned Number) {
    Buffer &Own = Found.Buffers[Number];
    Own.First = std::min(Own.First, Time);
    Own.Last = Time;
  }
  void touch(ValueRange Values);
  void reserve(StartOp Start);
  void create(ResultRange Results);

  Block &Graph;
  const SymbolTable &Symbols;
  bool OnHost;
  DenseMap<Value, StringRef> Homes;
  Lifetimes Found;
  unsigned Time = 0;
};

} // namespace

void Finder::touch(ValueRange Values) {
  for (Value V : Values)
    if (auto Known = Found.BufferOf.find(V); Known != Found.BufferOf.end())
      touch(Known->second);
}

/// What a collective exchanges is one run of memory.
void Finder::reserve(StartOp Start) {
  Value Result = Start.getWait().getResult(0);
  if (OnHost ||
      (!sums(Start.getKind()) && Start.getKind() != Collective::AllGather))
    return;
  if (Start.getKind() == Collective::AllGather) {
    if (!Homes.contains(Result))
      Found.BufferOf[Result] = add(countPadded(Start.getInputs().front()));
    return;
  }
  int64_t End = 0;
  for (Value Member : Start.getInputs()) {
    while (Value Earlier = findTaken(cast<OpResult>(Member), Symbols))
      Member = Earlier;
    Found.BufferOf[Member] = Found.Buffers.size();
    Found.OffsetOf[Member] = alignBuffer(End, bytesOf(Member));
    End = Found.OffsetOf[Member] + bytesOf(Member);
  }
  add(End);
}

void Finder::create(ResultRange Results) {
  for (OpResult Result : Results) {
    if (Homes.contains(Result) || Found.BufferOf.contains(Result) ||
        isOnHost(Result) != OnHost)
      continue;
    Value Taken = findTaken(Result, Symbols);
    unsigned Number = Taken ? Found.BufferOf.at(Taken) : add(findRoom(Result));
    Found.BufferOf[Result] = Number;
    if (int64_t Offset = Found.OffsetOf.lookup(Taken))
      Found.OffsetOf[Result] = Offset;
  }
  touch(Results);
}

Lifetimes Finder::run() {
  for (auto Start : Graph.getOps<StartOp>())
    reserve(Start);
  for (Operation &Op : llvm::make_filter_range(Graph, isStep)) {
    // A collective has all its tensors from its start to its end.
    auto Start = dyn_cast<StartOp>(Op);
    auto Wait = dyn_cast<WaitOp>(Op);
    touch((Wait ? Wait.getStart() : &Op)->getOperands());
    create((Start ? Start.getWait() : &Op)->getResults());
    if (auto Loop = dyn_cast<LoopOp>(Op); Loop && !OnHost) {
      Lifetimes Inner = findLifetimes(*Loop.getBody(), Symbols);
      if (!Inner.Buffers.empty())
        touch(Found.ScratchOf[Loop] = add(packBuffers(Inner.Buffers)));
    }
    if (!runsWithPrevious(Op.getNextNode()))
      ++Time;
  }
  return std::move(Found);
}

Lifetimes findLifetimes(Block &Graph, const SymbolTable &Symbols, bool OnHost) {
  return Finder(Graph, Symbols, OnHost).run();
}

} // namespace ingot
