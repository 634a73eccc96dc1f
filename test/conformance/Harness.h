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

abi::Role roleOf(nn::GlobalOp Global);

/// The first position at which \p Got is too far from \p Want.
std::optional<int64_t> findMismatch(const reference::Tensor &Got,
                                    const reference::Tensor &Want,
                                    const Tolerance &Allowed);

/// Expects each global to be within its tolerance. A failure shows the ops that
/// compute it.
void expectClose(const Graph &G, const reference::Globals &Got,
                 const reference::Globals &Want);

/// Runs the compiled graph with its temporaries poisoned, and gives its
/// globals. Expects them to be close to \p Want, and the same on every device.
///
/// If INGOT_TEST_RECORD names a folder, it instead saves the case there, marks
/// the test as skipped and gives \p Want.
reference::Globals expectResults(const Graph &G, const CompileOptions &Options,
                                 const reference::Globals &Want);

/// Expects the compiled graph to agree with the interpreted one.
void expectConforms(const Graph &G, llvm::ArrayRef<CompileOptions> Variants =
                                        getTargetOptions());

/// The same for every variant of the target's code.
inline void expectVariantsConform(const Graph &G) {
  expectConforms(G, getTargetVariants());
}

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_HARNESS_H
