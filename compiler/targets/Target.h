/// \file
/// All that the compiler asks of what it compiles for. No one asks which that
/// is.

#ifndef INGOT_COMPILER_TARGETS_TARGET_H
#define INGOT_COMPILER_TARGETS_TARGET_H

#include "compiler/analysis/Work.h"
#include "dialects/exec/Ops.h"
#include "mlir/Pass/Pass.h"
#include "runtime/abi/Kernel.h"
#include "llvm/Support/Error.h"

namespace ingot {

namespace abi {
class Program;
} // namespace abi

struct PipelineStage {
  std::unique_ptr<mlir::Pass> Pass;
  /// Whether a program is right without it, if slower or larger.
  bool IsOptional = false;
};
using Pipeline = std::vector<PipelineStage>;

/// Where a target adds passes of its own to the shared ones.
enum class ExtensionPoint : uint8_t {
  /// An `nn.grad` holds the forward pass of one micro-batch, with its casts.
  BeforeAutodiff,
  /// Attention and convolutions are still whole, and have their gradients.
  BeforeDecompose,
  /// The graph holds primitives, no two of them equal.
  AfterSimplify,
  /// Entries hold calls of routines, in execution order.
  AfterOutline,
  /// Memory is planned. These passes end with `exec` and LLVM's dialects.
  CodeGeneration,
};

/// A model of GPU that a plan can be held against.
struct Card {
  llvm::StringRef Name;
  unsigned Chip;
  int64_t Bytes;

  /// What is left for a plan, as an estimate. The driver, its context and the
  /// libraries' code take the rest.
  int64_t room() const { return Bytes - (int64_t{1} << 30); }
};

class Target;
using TargetRef = std::shared_ptr<const Target>;

class Target : public std::enable_shared_from_this<Target> {
public:
  /// What the shared passes and commands need to know.
  struct Traits {
    /// The options of `chunk-loss` and `count-work`.
    double RowsPerDepth, FlopCost, InstructionCost;
    /// The option `bands` of `fuse`.
    bool SumsBands;
    /// Whether the host's kernel for attention gives the same bits.
    bool HostRepeatsAttention;
    /// Whether the device's memory is another than its host's.
    bool HasCard;
    /// Of the last stage: its files' extension, and what it is.
    llvm::StringRef AssemblyExtension, AssemblySummary;
  };

  /// What a replica takes beside its arenas.
  struct Overhead {
    int64_t Workspaces = 0, Other = 0;
  };

  /// Of one launch.
  struct Estimate {
    double Seconds;
    /// The share of the device's threads that it keeps at work.
    std::optional<double> Occupancy = std::nullopt;
  };

  /// The most FLOPs a second of the device that the estimates assume.
  struct Peak {
    llvm::StringRef Device;
    double Flops;
  };

  /// How an arena is allocated.
  struct Allocation {
    int64_t Bytes, Copies = 1;
  };

  /// How an object file holds its program.
  struct Packaging {
    llvm::StringRef Symbol = abi::ImageSymbol;
    /// Gives the bytes to embed, if they are not just the program's.
    llvm::function_ref<std::string(abi::Program)> Wrap = nullptr;
    /// Several files are compiled faster.
    bool MaySplit = true;
  };

  virtual ~Target() = default;

  /// As `--target` takes it, with nothing left open.
  virtual std::string name() const = 0;
  virtual Traits traits() const = 0;
  /// All that makes its code differ, for the key of a cache.
  virtual void printIdentity(llvm::raw_ostream &Out) const = 0;

  /// Settles what the user has left open: for the chips that \p ListInstalled
  /// gives, or without that for any machine.
  virtual TargetRef
  settle(llvm::function_ref<std::vector<unsigned>()> ListInstalled) const {
    return shared_from_this();
  }
  /// The same for one card, if its code runs there.
  virtual llvm::Expected<TargetRef> settle(const Card &On) const = 0;
  /// How many replicas get a device of their own, among so many \p Cards.
  virtual size_t countDevices(size_t Cards) const { return 0; }
  /// The target for code that runs beside it, on the processor of its host.
  virtual TargetRef host() const = 0;
  /// Fails if this machine cannot start its executables.
  virtual llvm::Error checkRunsHere() const = 0;

  virtual void addPasses(ExtensionPoint Where, Pipeline &Passes) const = 0;

  // Costs, of a module as `plan-memory` leaves it.

  /// The work of each launch that the device makes on reaching \p Launch, if
  /// concurrent launches are merged.
  virtual llvm::SmallVector<Work>
  findLaunched(exec::LaunchOp Launch, const WorkTable &Routines) const {
    return {Routines.at(Launch.getKernel())};
  }
  /// Meant for ranking the plans of one model. It times nothing, so one machine
  /// always gives a model the same plan.
  virtual Estimate estimate(const Work &Kernel,
                            exec::SettingsOp Settings) const = 0;
  virtual std::optional<Peak> findPeak(nn::Precision Format) const {
    return std::nullopt;
  }
  virtual Allocation allocate(exec::Arena Which, int64_t Bytes) const = 0;
  virtual Overhead measureOverhead(mlir::ModuleOp Module) const = 0;

  // Code, of a module that has been through all passes.

  /// The kernels as text.
  virtual llvm::Expected<std::string>
  emitAssembly(mlir::ModuleOp Module) const = 0;
  /// Completes \p Program, and gives the object files to link with the runtime.
  virtual llvm::Expected<std::vector<std::string>>
  emitObjects(mlir::ModuleOp Module, abi::Program &Program,
              const Packaging &How) const = 0;
};

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_TARGET_H
