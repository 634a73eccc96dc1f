#include "compiler/planning/Drain.h"

#include "compiler/analysis/Homes.h"

#include <queue>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

namespace {

class Drainer {
public:
  explicit Drainer(Block &Graph) : Graph(Graph), Homes(findHomes(Graph)) {
    for (auto Read : Graph.getOps<ReadOp>())
      for (Operation *User : Read->getUsers())
        Readers[Read.getGlobal()].push_back(User);
  }

  void run(int64_t Window);

private:
  bool hasRun(Operation *Op) const { return Op->getBlock() == &Order; }
  bool canRun(Operation *Call) const;
  void emit(Operation *Op);

  Block &Graph;
  DenseMap<Value, StringRef> Homes;
  DenseMap<StringRef, SmallVector<Operation *>> Readers;
  Block Order;
  /// The sums whose operands exist, and the bytes of those.
  std::queue<CollectiveOp> Pending;
  int64_t Bytes = 0;
};

} // namespace

bool Drainer::canRun(Operation *Call) const {
  auto IsFree = [&](Value Result) {
    return llvm::all_of(
        Readers.lookup(Homes.lookup(Result)),
        [&](Operation *Reader) { return Reader == Call || hasRun(Reader); });
  };
  return isa<CallOp>(Call) && llvm::all_of(Call->getResults(), IsFree) &&
         llvm::all_of(Call->getOperands(),
                      [&](Value V) { return hasRun(V.getDefiningOp()); });
}

void Drainer::emit(Operation *Op) {
  if (hasRun(Op))
    return;
  Op->moveBefore(&Order, Order.end());
  for (Operation *User : Op->getUsers())
    if (auto Sum = dyn_cast<CollectiveOp>(User);
        Sum && sums(Sum.getKind()) && isLarge(Sum.getInput().getType())) {
      Pending.push(Sum);
      Bytes += bytesOf(Sum.getInput());
    }
}

void Drainer::run(int64_t Window) {
  while (!Graph.empty()) {
    emit(&Graph.front());
    while (Pending.size() > 1 && Bytes > Window) {
      CollectiveOp Sum = Pending.front();
      Pending.pop();
      Bytes -= bytesOf(Sum.getInput());
      emit(Sum);
      for (Operation *User : Sum->getUsers())
        if (canRun(User))
          emit(User);
    }
  }
  Graph.getOperations().splice(Graph.end(), Order.getOperations());
}

void drainSums(Block &Graph, int64_t Window) { Drainer(Graph).run(Window); }

} // namespace ingot
