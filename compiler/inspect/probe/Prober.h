/// \file
/// Makes the probes of a build with `--find-nan`.

#ifndef INGOT_COMPILER_INSPECT_PROBE_PROBER_H
#define INGOT_COMPILER_INSPECT_PROBE_PROBER_H

#include "compiler/targets/Target.h"
#include "dialects/nn/Ops.h"
#include "runtime/abi/Probes.h"

#include <map>
#include <vector>

namespace ingot {

/// Watches a module go through the pipeline, which it does not change, and
/// builds a second one. That has an entry for each distinct kernel of the step,
/// which computes the same and writes every value on the way.
class Prober {
public:
  /// \p Module is fresh from the front end. Unless \p ProbesAttention, the
  /// target's attention is a kernel that a CPU cannot repeat.
  Prober(mlir::ModuleOp Module, bool ProbesAttention);

  /// To be called after each pass.
  void observe(llvm::StringRef Stage);

  /// Primitives, as they are just before `simplify`.
  mlir::ModuleOp probeModule() { return *Probes; }
  /// Completes the table, given what probeModule() has been compiled to.
  abi::Probes finish(abi::Program Compiled);

private:
  struct Described {
    abi::ProbedKernel Entry;
    /// The places of the kernel's results among its values.
    llvm::SmallVector<int> Results;
  };

  void describe(nn::FusionOp Fusion);
  void describe(mlir::Value V, mlir::Location Loc, abi::ProbedValue &Out);
  int addProbe(nn::RoutineOp Routine);
  void assignProbes();
  void noteOrder();
  void assignSlices();
  void addLines();

  mlir::ModuleOp Module;
  bool ProbesAttention;
  mlir::OwningOpRef<mlir::ModuleOp> Probes;
  int ProbeCount = 0;
  abi::Probes Table;
  std::vector<Described> Kernels;
  llvm::DenseMap<mlir::Operation *, const Described *> OfCall;
  /// The kernels as the step's commands will have them.
  std::vector<const Described *> Order;
  std::map<std::string, mlir::FileLineColLoc> Places;
};

/// An object file that defines abi::ProbesSymbol, once \p Watcher has seen the
/// whole pipeline.
llvm::Expected<std::string> emitProbes(Prober &Watcher, const Target &For);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_PROBE_PROBER_H
