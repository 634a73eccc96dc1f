/// \file
/// Groups exchanges into buckets, and starts each as early as it can.

#include "compiler/analysis/Homes.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Remarks.h"
#include "dialects/nn/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_BUCKETCOLLECTIVESPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("bucket-collectives");

/// The last bucket cannot overlap anything, so there are several; and each pays
/// the link's latency, so none is tiny.
static int64_t chooseBucketBytes(int64_t Total) {
  constexpr int64_t Buckets = 12, Least = 256 << 10, Most = 32 << 20;
  return std::clamp(Total / Buckets, Least, Most);
}

/// For each global, the last call that reads it or computes its next value.
static DenseMap<StringRef, Operation *> findLastTouches(EntryOp Entry) {
  DenseMap<Value, StringRef> Homes = findHomes(Entry);
  DenseMap<StringRef, Operation *> Last;
  for (auto Call : Entry.getOps<CallOp>())
    for (ValueRange Values :
         {ValueRange(Call.getInputs()), ValueRange(Call.getResults())})
      for (Value V : Values)
        if (auto Home = Homes.find(V); Home != Homes.end())
          Last[Home->second] = Call;
  return Last;
}

namespace {

struct Ready {
  ExchangeOp Op;
  RankedTensorType Tensor;
  /// It may start after this.
  Operation *After;
};

struct Bucket {
  SmallVector<ExchangeOp> Ops;
  int64_t Bytes = 0;
  Operation *After = nullptr;
};

} // namespace

static int64_t bytesOf(const Ready &Each) {
  return Each.Tensor.getNumElements() *
         nn::bytesOf(Each.Tensor.getElementType());
}

static SmallVector<Ready> findReady(EntryOp Entry, SymbolTable &Symbols) {
  DenseMap<StringRef, Operation *> Last = findLastTouches(Entry);
  SmallVector<Ready> All;
  for (auto Op : Entry.getOps<ExchangeOp>()) {
    Operation *After = &Entry.getBody()->front();
    for (StringRef Global : {Op.getSource(), Op.getTarget()})
      if (Operation *Touch = Last.lookup(Global);
          Touch && After->isBeforeInBlock(Touch))
        After = Touch;
    while (runsWithPrevious(After->getNextNode()))
      After = After->getNextNode();
    All.push_back({Op,
                   cast<RankedTensorType>(
                       Symbols.lookup<GlobalOp>(Op.getSource()).getType()),
                   After});
  }
  llvm::sort(All, [](const Ready &L, const Ready &R) {
    return L.After == R.After ? L.Op->isBeforeInBlock(R.Op)
                              : L.After->isBeforeInBlock(R.After);
  });
  return All;
}

static SmallVector<Bucket> fillBuckets(ArrayRef<Ready> All) {
  int64_t Total = 0;
  for (const Ready &Each : All)
    Total += bytesOf(Each);
  SmallVector<Bucket> Buckets;
  DenseMap<Type, size_t> Filling;
  for (Ready Each : All) {
    size_t Number = Buckets.size();
    if (Each.Op.getKind() == Collective::AllReduce) {
      size_t &Open = Filling.try_emplace(Each.Tensor.getElementType(), Number)
                         .first->second;
      if (Open < Number && Buckets[Open].Bytes >= chooseBucketBytes(Total))
        Open = Number;
      Number = Open;
    }
    Buckets.resize(std::max(Buckets.size(), Number + 1));
    Buckets[Number].Ops.push_back(Each.Op);
    Buckets[Number].Bytes += bytesOf(Each);
    Buckets[Number].After = Each.After;
  }
  return Buckets;
}

static void bucket(EntryOp Entry, SymbolTable &Symbols) {
  SmallVector<Bucket> Buckets = fillBuckets(findReady(Entry, Symbols));
  for (Bucket &Each : llvm::reverse(Buckets))
    for (ExchangeOp Op : llvm::reverse(Each.Ops))
      if (Op != Each.After)
        Op->moveAfter(Each.After);
  if (Buckets.size() > 2)
    Remark.decided(Entry.getLoc(),
                   "{0} collectives each start as soon as their tensors are "
                   "ready, and run beside the kernels that follow",
                   Buckets.size());
  if (!Buckets.empty())
    Remark.count(Entry, "buckets", std::ssize(Buckets));
}

namespace {
struct BucketCollectives : impl::BucketCollectivesPassBase<BucketCollectives> {
  void runOnOperation() override {
    SymbolTable Symbols(getOperation());
    for (auto Entry : getOperation().getOps<EntryOp>())
      bucket(Entry, Symbols);
  }
};
} // namespace

} // namespace ingot
