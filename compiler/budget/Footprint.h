/// \file
/// The memory that one replica of a planned program takes.

#ifndef INGOT_COMPILER_BUDGET_FOOTPRINT_H
#define INGOT_COMPILER_BUDGET_FOOTPRINT_H

#include "compiler/analysis/Work.h"
#include "compiler/targets/Target.h"
#include "dialects/exec/Ops.h"

#include <array>
#include <vector>

namespace ingot {

enum class Holding : uint8_t {
  Parameters,
  OptimizerState,
  Gradients,
  Inputs,
  /// With all temporaries that are of no other kind.
  Activations,
  /// Of cuBLASLt and cuDNN, of the CPU's threads and of MPI.
  Workspaces,
  /// Model state, constants, reports, padding and, on a CPU, the program.
  Other,
};
inline constexpr size_t Holdings = static_cast<size_t>(Holding::Other) + 1;

/// In the plural, as in `optimizer state`.
llvm::StringRef nameOf(Holding Kind);

struct Allocation {
  Holding Kind;
  int64_t Bytes;
  mlir::Type Type;
  mlir::Location Loc;
  /// A global's name, or else the layer that computes it.
  llvm::StringRef Name;
  /// For a temporary, the first and last command of its list that touch it.
  unsigned First = 0, Last = 0;
};

struct Footprint {
  /// No less than the executable allocates for the model: on a CPU in all, and
  /// for CUDA on the device.
  int64_t Peak = 0;
  /// What it pins in the memory of a card's host.
  int64_t Host = 0;
  /// The tensors of a checkpoint, over all replicas.
  int64_t Checkpoint = 0;
  /// The most that each kind holds at any one time.
  std::array<int64_t, Holdings> ByKind{};
  /// What kinds save by taking turns at the same bytes: their sum less the
  /// peak.
  int64_t Shared = 0;
  /// Whether a library asks for a workspace, which could be a smaller one.
  bool HasLibraryWorkspace = false;
  /// A few, largest first. Equal ones from one line appear once, with a count.
  std::vector<std::pair<Allocation, int64_t>> Largest;

  int64_t &operator[](Holding Kind) { return ByKind[size_t(Kind)]; }
  int64_t operator[](Holding Kind) const { return ByKind[size_t(Kind)]; }
};

/// The temporaries of \p List, in the order in which they are written.
std::vector<Allocation> findTemporaries(exec::CommandsOp List,
                                        const WorkTable &Routines);

/// \p Module is as `plan-memory` leaves it.
Footprint measureFootprint(mlir::ModuleOp Module, const WorkTable &Routines,
                           const Target &For);

} // namespace ingot

#endif // INGOT_COMPILER_BUDGET_FOOTPRINT_H
