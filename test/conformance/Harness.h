/// \file
/// Runs a graph both ways, and fails the current test where they disagree.

#ifndef INGOT_TEST_CONFORMANCE_HARNESS_H
#define INGOT_TEST_CONFORMANCE_HARNESS_H

#include "test/conformance/Graph.h"
#include "test/conformance/Target.h"

#include <gtest/gtest.h>

namespace ingot::conformance {

/// The interpreter's globals after the entry. Only autodiff runs before it.
reference::Globals interpret(const Graph &G, const reference::Globals &Before);

/// The compiled program's globals after the entry, with its temporaries
/// poisoned first. Expects every device of the target to give the same bits.
reference::Globals execute(const Graph &G, const CompileOptions &Options);

/// Expects each global to be within its tolerance. A failure shows the ops that
/// compute it.
void expectClose(const Graph &G, const reference::Globals &Got,
                 const reference::Globals &Want);

/// Expects the compiled graph to agree with the interpreted one.
void expectConforms(const Graph &G,
                    llvm::ArrayRef<CompileOptions> Variants = CompileOptions());

/// The same for every variant of the target's code.
inline void expectVariantsConform(const Graph &G) {
  expectConforms(G, getTargetVariants());
}

/// For SCOPED_TRACE.
std::string describe(const CompileOptions &Options);

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_HARNESS_H
