/// \file
/// A graph of what must run before what.

#ifndef INGOT_COMPILER_ANALYSIS_DAG_H
#define INGOT_COMPILER_ANALYSIS_DAG_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace ingot {

/// Nodes are numbered as they are added. Callers keep it free of cycles.
class Dag {
public:
  unsigned addNode();
  /// Makes \p Later wait for \p Earlier, unless they are one node.
  void addEdge(unsigned Earlier, unsigned Later);

  /// Whether any of \p Nodes other than \p Node itself waits for \p Node,
  /// directly or not. If so, \p Node cannot be made to wait for them.
  bool anyWaitsFor(llvm::ArrayRef<unsigned> Nodes, unsigned Node) const;

  /// An order that obeys the edges. Among the nodes that are ready it takes the
  /// lowest number.
  std::vector<unsigned> sort() const;

private:
  std::vector<llvm::SmallVector<unsigned>> Successors;
};

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_DAG_H
