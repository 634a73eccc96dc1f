#include "compiler/analysis/Dag.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

#include <set>

using namespace ingot;

unsigned Dag::addNode() {
  Successors.emplace_back();
  return Successors.size() - 1;
}

void Dag::addEdge(unsigned Earlier, unsigned Later) {
  if (Earlier != Later)
    Successors[Earlier].push_back(Later);
}

bool Dag::anyWaitsFor(llvm::ArrayRef<unsigned> Nodes, unsigned Node) const {
  llvm::SmallDenseSet<unsigned, 8> Sought(llvm::from_range, Nodes);
  Sought.erase(Node);
  // Breadth first: from a layer to its gradient, the long way round the loss is
  // seldom the only one.
  llvm::SmallSetVector<unsigned, 16> Seen;
  Seen.insert(Node);
  for (size_t Done = 0; !Sought.empty() && Done < Seen.size(); ++Done) {
    for (unsigned Next : Successors[Seen[Done]]) {
      if (Sought.contains(Next))
        return true;
      Seen.insert(Next);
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
