#include "compiler/analysis/Dag.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

#include <set>

using namespace ingot;

unsigned Dag::addNode() {
  Successors.emplace_back();
  return Successors.size() - 1;
}

void Dag::addEdge(unsigned Earlier, unsigned Later) {
  if (Earlier != Later && !llvm::is_contained(Successors[Earlier], Later))
    Successors[Earlier].push_back(Later);
}

bool Dag::anyWaitsFor(llvm::ArrayRef<unsigned> Nodes, unsigned Node) const {
  llvm::BitVector Seen(Successors.size()), Sought(Successors.size());
  for (unsigned Each : Nodes)
    Sought.set(Each);
  llvm::SmallVector<unsigned> Pending{Node};
  while (!Pending.empty()) {
    for (unsigned Next : Successors[Pending.pop_back_val()]) {
      if (Sought.test(Next))
        return true;
      if (!Seen.test(Next))
        Pending.push_back(Next);
      Seen.set(Next);
    }
  }
  return false;
}

std::vector<unsigned> Dag::sort() const {
  std::vector<unsigned> Waits(Successors.size()), Order;
  for (const auto &Nodes : Successors)
    for (unsigned Node : Nodes)
      ++Waits[Node];

  std::set<unsigned> Ready;
  for (unsigned Node = 0; Node < Successors.size(); ++Node)
    if (Waits[Node] == 0)
      Ready.insert(Node);
  while (!Ready.empty()) {
    Order.push_back(Ready.extract(Ready.begin()).value());
    for (unsigned Next : Successors[Order.back()])
      if (--Waits[Next] == 0)
        Ready.insert(Next);
  }
  assert(Order.size() == Successors.size() && "the graph has a cycle");
  return Order;
}
