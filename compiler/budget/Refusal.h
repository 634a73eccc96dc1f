/// \file
/// Tells the user that no plan fits the budget, and what to do.

#ifndef INGOT_COMPILER_BUDGET_REFUSAL_H
#define INGOT_COMPILER_BUDGET_REFUSAL_H

#include "compiler/budget/Search.h"

namespace ingot {

/// \p Settings are the user's own, and \p Least is the smallest plan.
void printRefusal(exec::SettingsOp Settings, const Trial &Least,
                  std::optional<int64_t> FewestReplicas,
                  llvm::raw_ostream &Out);

/// A line for each kind that holds anything.
void printKinds(const Footprint &Memory, llvm::raw_ostream &Out);
/// A line for each of the largest buffers.
void printLargest(const Footprint &Memory, llvm::raw_ostream &Out);

} // namespace ingot

#endif // INGOT_COMPILER_BUDGET_REFUSAL_H
