#include "compiler/analysis/Saved.h"

#include "dialects/nn/Slices.h"
#include "llvm/ADT/SetVector.h"

#include <deque>
#include <numeric>

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

SavedValues::SavedValues(BackwardStartOp Start)
    : Places(*Start->getBlock(), true) {
  Block &Entry = *Start->getBlock();
  for (Operation &Op : llvm::make_range(Entry.begin(), Start->getIterator()))
    Forward.push_back(&Op);
  for (Operation &Op : llvm::make_range(Start->getIterator(), Entry.end()))
    if (!isa<WriteOp>(Op))
      Saved.insert_range(Op.getOperands());

  for (size_t Place = Forward.size(); Place-- > 0;) {
    Operation *Op = Forward[Place];
    size_t Runs = isInline(Op) ? LastUse.lookup(Op->getResult(0)) : Place;
    for (Value Operand : Op->getOperands())
      LastUse[Operand] = std::max(LastUse.lookup(Operand), Runs);
    if (isInline(Op) && Saved.contains(Op->getResult(0)))
      Saved.insert_range(Op->getOperands());
  }
  for (Operation *Op : Forward)
    SavedBefore.push_back(SavedBefore.back() + getSavedBytes(Op));
}

int64_t SavedValues::getSavedBytes(Operation *Op) const {
  int64_t Bytes = 0;
  for (Value Result : Op->getResults())
    if (isStored(Op) && Saved.contains(Result))
      Bytes += bytesOf(Result);
  return Bytes;
}

bool SavedValues::isCheap(Operation *Op,
                          const DenseSet<Operation *> &Dropped) const {
  if (!isa<Inlinable>(Op))
    return false;
  int64_t Largest = 0;
  llvm::SetVector<Value> Reached(llvm::from_range, Op->getOperands());
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    Value V = Reached[Next];
    Operation *Source = V.getDefiningOp();
    if (Dropped.contains(Source))
      return false;
    if (isStored(Source) && Saved.contains(V))
      Largest = std::max(Largest, countOf(V));
    else if (isa<Inlinable>(Source))
      Reached.insert_range(Source->getOperands());
    else if (isStored(Source))
      return false;
  }
  // A statistic would cost a kernel, and save next to nothing.
  return countOf(Op->getResult(0)) >= std::max<int64_t>(Largest, 2);
}

SavedValues::Segments SavedValues::findCheap(double Share) const {
  DenseSet<Operation *> Dropped;

  for (auto [Op, Before] : llvm::zip(Forward, SavedBefore)) {
    if (static_cast<double>(Before) >=
        Share * static_cast<double>(getTotalBytes()))
      break;
    if (getSavedBytes(Op) == 0 || !isCheap(Op, Dropped))
      continue;
    Dropped.insert(Op);
  }
  // What they are made from but nothing saves must run again too.
  SmallVector<Value> Roots;
  for (Operation *Op : Forward)
    if (Dropped.contains(Op))
      Roots.push_back(Op->getResult(0));
  SmallVector<Operation *> Needed = findBackwardSlice(Roots, [&](Value V) {
    Operation *Source = V.getDefiningOp();
    return Dropped.contains(Source) ||
           (isa<Inlinable>(Source) && getSavedBytes(Source) == 0);
  });
  if (Needed.empty())
    return {};
  return {Needed};
}

/// The bytes that the rest of the forward pass needs from before each place.
std::vector<int64_t> SavedValues::measureCuts() const {
  std::vector<int64_t> Widths(Forward.size() + 1);
  for (auto [Place, Op] : llvm::enumerate(Forward)) {
    for (Value Result : Op->getResults()) {
      if (size_t Last = LastUse.lookup(Result); isStored(Op) && Last > Place) {
        Widths[Place + 1] += bytesOf(Result);
        Widths[Last + 1] -= bytesOf(Result);
      }
    }
  }
  std::partial_sum(Widths.begin(), Widths.end(), Widths.begin());
  return Widths;
}

/// The places where segments end. For each of a range of limits on a segment's
/// saved bytes, this finds the narrowest cuts that keep to it.
std::vector<size_t> SavedValues::chooseCuts(ArrayRef<int64_t> Widths) const {
  size_t End = Forward.size();
  std::vector<size_t> Best;
  int64_t LeastPeak = getTotalBytes();
  constexpr int64_t MostSegments = 1024;
  for (int64_t Limit = getTotalBytes() / MostSegments + 1;
       Limit < getTotalBytes(); Limit += Limit / 16 + 1) {
    // The least bytes over all cuts up to one at each place, and the cut
    // before.
    std::vector<int64_t> Kept(End + 1);
    std::vector<size_t> Previous(End + 1);
    std::deque<size_t> Candidates{0};
    for (size_t Place = 1; Place <= End; ++Place) {
      while (Candidates.size() > 1 &&
             SavedBefore[Place] - SavedBefore[Candidates.front()] > Limit)
        Candidates.pop_front();
      Previous[Place] = Candidates.front();
      Kept[Place] = Kept[Previous[Place]] + Widths[Place];
      while (!Candidates.empty() && Kept[Candidates.back()] > Kept[Place])
        Candidates.pop_back();
      Candidates.push_back(Place);
    }
    std::vector<size_t> Cuts;
    int64_t Largest = 0;
    for (size_t Cut = End; Cut > 0; Cut = Previous[Cut]) {
      Largest =
          std::max(Largest, SavedBefore[Cut] - SavedBefore[Previous[Cut]]);
      if (Cut < End)
        Cuts.push_back(Cut);
    }
    if (Kept[End] + Largest < LeastPeak) {
      LeastPeak = Kept[End] + Largest;
      Best.assign(Cuts.rbegin(), Cuts.rend());
    }
  }
  return Best;
}

SavedValues::Segments SavedValues::findBetweenCuts(double Share) const {
  Segments Found;
  size_t Start = 0;
  for (size_t Cut : chooseCuts(measureCuts())) {
    if (static_cast<double>(SavedBefore[Cut]) >
        Share * static_cast<double>(getTotalBytes()))
      break;
    SmallVector<Operation *> &Again = Found.emplace_back();
    for (Operation *Op : ArrayRef(Forward).slice(Start, Cut - Start))
      if (isStored(Op) && !isCommand(Op) &&
          llvm::all_of(Op->getResults(), [&](Value Result) {
            return LastUse.lookup(Result) < Cut;
          }))
        Again.push_back(Op);
    Start = Cut;
  }
  return Found;
}
