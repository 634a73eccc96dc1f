/// \file
/// Grows random graphs that mix every kind of op.

#ifndef INGOT_TEST_CONFORMANCE_RANDOMGRAPH_H
#define INGOT_TEST_CONFORMANCE_RANDOMGRAPH_H

#include "test/conformance/Graph.h"

namespace ingot::conformance {

/// Adds ops, outputs and overwrites to \p G, as its seed decides. Each step
/// keeps its values and its slope near 1, so errors add up and do not multiply.
void growRandomGraph(Graph &G);

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_RANDOMGRAPH_H
