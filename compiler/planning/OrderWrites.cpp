/// \file
/// Orders the readers of each global before the fusion that overwrites it.

#include "compiler/analysis/Dag.h"
#include "compiler/planning/Fusions.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Loops.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_ORDERWRITESPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("order-writes");

/// Whether \p Fusion walks long rows twice, as that of a loss does.
static bool walksLogits(FusionOp Fusion) {
  auto Reductions = Fusion.getOps<ReduceOp>();
  return llvm::any_of(
             Reductions,
             [](ReduceOp Op) { return Op.getKind() == Reduction::ExpSum; }) &&
         llvm::all_of(Reductions, [](ReduceOp Op) {
           return Op.getSkeleton() == Skeleton::Row;
         });
}

/// Whether a fusion reads \p Input only at the element that it is computing. A
/// map, like a matmul's epilogue or a row's last walk, loads all that an
/// element needs before it stores any result.
static bool readsInStep(OpOperand &Input) {
  auto Fusion = cast<FusionOp>(Input.getOwner());
  Value Argument = Fusion.getBody()->getArgument(Input.getOperandNumber());
  if (auto Puts = Fusion.getOps<PutRowsOp>(); !Puts.empty())
    return Argument == (*Puts.begin()).getTable() && Argument.hasOneUse();
  if (auto Gemm = dyn_cast<GemmOp>(Fusion.getBody()->front()))
    return Argument == Gemm.getAddend() && Argument.hasOneUse() &&
           (!Gemm.getSide() || Gemm.getSummed() != Summed::None);
  if (Fusion.getSkeleton() != Skeleton::Map &&
      Fusion.getSkeleton() != Skeleton::Matmul && !walksLogits(Fusion))
    return false;
  llvm::SetVector<Value> Derived;
  Derived.insert(Argument);
  for (size_t Next = 0; Next < Derived.size(); ++Next) {
    for (OpOperand &Use : Derived[Next].getUses()) {
      if (isa<ReduceOp>(Use.getOwner()))
        continue;
      auto User = dyn_cast<Inlinable>(Use.getOwner());
      if (User ? User.getRepeat(Use.getOperandNumber()) != 1
               : isa<Anchor>(Use.getOwner()))
        return false;
      Derived.insert_range(Use.getOwner()->getResults());
    }
  }
  return true;
}

static void declareOverwrite(OpResult Result, OpOperand &Input) {
  auto Fusion = cast<FusionOp>(Result.getOwner());
  SmallVector<int64_t> Overwrites(Fusion.getOverwrites());
  Overwrites.resize(Fusion.getNumResults(), -1);
  Overwrites[Result.getResultNumber()] = Input.getOperandNumber();
  Fusion.setOverwrites(Overwrites);
}

static bool isWritten(Value V) {
  return llvm::any_of(V.getUsers(), llvm::IsaPred<WriteOp>);
}

/// So a sum of matmuls, such as a gradient over chunks, takes one buffer, and
/// so do logits and their gradient.
static void reuseOperand(OpResult Result) {
  auto Fusion = cast<FusionOp>(Result.getOwner());
  if (!Fusion.getOverwrites().empty() || isWritten(Result))
    return;
  for (OpOperand &Input : Fusion->getOpOperands()) {
    Value Old = Input.get();
    if (isAlike(Old, Result) && Old.hasOneUse() &&
        isa<FusionOp, LoopOp>(Old.getDefiningOp()) && readsInStep(Input))
      return declareOverwrite(Result, Input);
  }
}

/// Whether \p Fusion may add the last term to a sum that a loop has begun.
static bool followsLoop(FusionOp Fusion) {
  return Fusion.getSkeleton() == Skeleton::Map &&
         llvm::any_of(Fusion.getInputs(),
                      [](Value V) { return V.getDefiningOp<LoopOp>(); });
}

static void reuseOperands(FusionOp Fusion) {
  Skeleton Kind = Fusion.getSkeleton();
  if (Kind == Skeleton::Matmul || Kind == Skeleton::Library ||
      followsLoop(Fusion))
    return reuseOperand(Fusion->getResult(0));
  if (!walksLogits(Fusion))
    return;
  int64_t Count = countOf((*Fusion.getOps<ReduceOp>().begin()).getInput());
  for (OpResult Result : Fusion.getResults())
    if (countOf(Result) == Count)
      reuseOperand(Result);
}

namespace {

class WriteOrderer {
public:
  explicit WriteOrderer(Block &Entry) : Entry(Entry) {
    for (Operation &Op : Entry) {
      Ops.push_back(&Op);
      Nodes[&Op] = Order.addNode();
      for (Value Operand : Op.getOperands())
        Order.addEdge(Nodes[Operand.getDefiningOp()], Nodes[&Op]);
      if (auto Read = dyn_cast<ReadOp>(Op))
        llvm::append_range(OldUses[Read.getGlobal()],
                           llvm::make_pointer_range(Read->getUses()));
    }
  }

  void run() {
    SmallVector<WriteOp> Conflicts;
    for (auto Write : Entry.getOps<WriteOp>())
      if (!tryInPlace(Write))
        Conflicts.push_back(Write);
    for (unsigned Node : Order.sort())
      Ops[Node]->moveBefore(&Entry, Entry.end());
    for (WriteOp Write : Conflicts)
      copyAtEnd(Write);
    llvm::for_each(Entry.getOps<FusionOp>(), reuseOperands);
  }

private:
  bool tryInPlace(WriteOp Write) {
    auto Result = cast<OpResult>(Write.getValue());
    Operation *Writer = Result.getOwner();
    if (!isa<FusionOp, CollectiveOp>(Writer))
      return false;
    OpOperand *Own = nullptr;
    SmallVector<unsigned> Readers;
    for (OpOperand *Use : OldUses[Write.getGlobal()]) {
      if (Use->getOwner() != Writer)
        Readers.push_back(Nodes[Use->getOwner()]);
      else if (std::exchange(Own, Use) || isCommand(Writer) ||
               !readsInStep(*Use))
        return false;
    }
    if (Order.anyWaitsFor(Readers, Nodes[Writer]))
      return false;
    for (unsigned Reader : Readers)
      Order.addEdge(Reader, Nodes[Writer]);
    if (Own)
      declareOverwrite(Result, *Own);
    return true;
  }

  void copyAtEnd(WriteOp Write) {
    if (isInStep(Write) && countOf(Write.getValue()) > 1)
      Remark.missed(Write.getLoc(),
                    "a copy writes this {0}, since its old value is still read "
                    "after the new one is computed",
                    formatType(Write.getValue().getType()));
    Write->moveBefore(&Entry, Entry.end());
    OpBuilder B(Write);
    auto Copy = CopyOp::create(B, Write.getLoc(), Write.getValue());
    FusionOp Fusion = buildFusion(B, Write.getLoc(), Skeleton::Map,
                                  Copy.getOperation(), Copy.getResult());
    Write.getValueMutable().assign(Fusion.getResult(0));
    Copy.erase();
  }

  Block &Entry;
  Dag Order;
  SmallVector<Operation *> Ops;
  DenseMap<Operation *, unsigned> Nodes;
  DenseMap<StringRef, SmallVector<OpOperand *>> OldUses;
};

struct OrderWrites : impl::OrderWritesPassBase<OrderWrites> {
  void runOnOperation() override {
    int64_t InPlace = 0;
    for (Block *Graph : listGraphs(getOperation())) {
      WriteOrderer(*Graph).run();
      if (isInStep(Graph->getParentOp()))
        for (auto Fusion : Graph->getOps<FusionOp>())
          InPlace += llvm::count_if(Fusion.getOverwrites(),
                                    [](int64_t Which) { return Which >= 0; });
    }
    if (InPlace != 0)
      Remark.decided(
          getOperation(),
          "{0} in place, after the last reader of the old value",
          formatNoun(InPlace, "tensor is updated", "tensors are updated"));
  }
};

} // namespace

} // namespace ingot
