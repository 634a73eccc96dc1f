/// \file
/// The targets that there are.

#ifndef INGOT_COMPILER_TARGETS_REGISTRY_REGISTRY_H
#define INGOT_COMPILER_TARGETS_REGISTRY_REGISTRY_H

#include "compiler/targets/Target.h"

namespace ingot {

/// \p Name is `cpu`, `cuda`, or as in `cuda:sm_80,sm_90`. \p Cpu is the host's
/// processor as `--cpu` takes it, or empty for this machine's.
llvm::Expected<TargetRef> parseTarget(llvm::StringRef Name,
                                      llvm::StringRef Cpu = "");

/// From the least memory to the most.
llvm::ArrayRef<Card> listCards();
/// In any case, and with or without spaces and hyphens.
llvm::Expected<Card> findCard(llvm::StringRef Name);
/// The target that a card stands for, if the user names none.
inline constexpr llvm::StringLiteral TargetOfCards = "cuda";

/// Their passes, and the translations of the dialects that those end with.
void registerTargetPasses();
void registerTargetDialects(mlir::DialectRegistry &Registry);

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_REGISTRY_REGISTRY_H
