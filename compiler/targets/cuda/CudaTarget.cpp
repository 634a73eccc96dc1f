#include "compiler/targets/cuda/CudaTarget.h"

#include "compiler/codegen/Passes.h"
#include "compiler/targets/cuda/Chips.h"
#include "compiler/targets/cuda/Costs.h"
#include "compiler/targets/cuda/Merges.h"
#include "compiler/targets/cuda/Passes.h"
#include "compiler/targets/cuda/Ptx.h"
#include "runtime/abi/Collectives.h"
#include "runtime/abi/program.pb.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cuda {

/// The runtime lands this many batches beside the input arena.
static constexpr int64_t Landings = 2;

namespace {
class CudaTarget final : public Target {
public:
  CudaTarget(std::vector<unsigned> Named, TargetRef Host)
      : Chips(std::move(Named)), IsOpen(Chips.empty()), Host(std::move(Host)) {
    // The first of each generation, whose code the others of it run too.
    if (IsOpen)
      Chips = {80, 90, 100, 120};
  }

  std::string name() const override {
    return llvm::formatv("cuda:sm_{0:$[,sm_]}", llvm::iterator_range(Chips));
  }

  // Tensor cores do more arithmetic in the time of one pass over a weight, so
  // chunks are larger than a CPU's.
  Traits traits() const override {
    DataSheet Rates = DataSheet::of(newest());
    return {.RowsPerDepth = 8,
            .FlopCost = Rates.Bandwidth / Rates.Tensor,
            .InstructionCost = 2 * Rates.Bandwidth / Rates.Plain,
            .SumsBands = true,
            .HostRepeatsAttention = false,
            .HasCard = true,
            .AssemblyExtension = "ptx",
            .AssemblySummary = "The PTX of the kernels"};
  }

  void printIdentity(raw_ostream &Out) const override {
    Out << name() << " beside ";
    Host->printIdentity(Out);
    std::optional<Toolkit> Tools = llvm::expectedToOptional(Toolkit::find());
    if (llvm::sys::fs::file_status Status;
        Tools && !llvm::sys::fs::status(Tools->Ptxas, Status))
      Out << Tools->Ptxas << Status.getSize()
          << Status.getLastModificationTime();
  }

  // A missing toolkit is reported when the kernels are assembled.
  TargetRef
  settle(function_ref<std::vector<unsigned>()> ListInstalled) const override {
    auto Chosen = IsOpen ? chooseChips(ListInstalled ? ListInstalled() : Chips)
                         : std::nullopt;
    return Chosen ? makeTarget(*Chosen, Host) : shared_from_this();
  }

  llvm::Expected<TargetRef> settle(const Card &On) const override {
    if (IsOpen)
      return makeTarget({On.Chip}, Host);
    if (oldest() > On.Chip)
      return llvm::createStringError(llvm::formatv(
          "'{0}' has the chip sm_{1}, which is older than those of --target",
          On.Name, On.Chip));
    return shared_from_this();
  }

  size_t countDevices(size_t Cards) const override { return Cards; }
  TargetRef host() const override { return Host; }
  llvm::Error checkRunsHere() const override { return Host->checkRunsHere(); }

  void addPasses(ExtensionPoint Where, Pipeline &Passes) const override;

  SmallVector<Work> findLaunched(exec::LaunchOp Launch,
                                 const WorkTable &Routines) const override {
    if (!Launch->hasAttr(ConcurrentAttribute))
      return Target::findLaunched(Launch, Routines);
    SmallVector<Work> Launched;
    if (runsWithPrevious(Launch))
      return Launched;
    for (const MergedLaunch &Whole : divideGroup(Launch)) {
      Work &Total = Launched.emplace_back();
      for (exec::LaunchOp Part : Whole.Parts) {
        const Work &Own = Routines.at(Part.getKernel());
        Total.Routine = Own.Routine;
        Total.Flops += Own.Flops;
        Total.Instructions += Own.Instructions;
        Total.Bytes += Own.Bytes;
        Total.Lanes += Own.Lanes;
      }
    }
    return Launched;
  }

  Estimate estimate(const Work &Kernel,
                    exec::SettingsOp Settings) const override {
    return cuda::estimate(Kernel, DataSheet::of(newest()),
                          Settings.getPrecision());
  }

  std::optional<Peak> findPeak(Precision Format) const override {
    DataSheet Card = DataSheet::of(newest());
    return Peak{Card.Name, Card.rateIn(Format)};
  }

  Allocation allocate(exec::Arena Which, int64_t Bytes) const override {
    constexpr int64_t Alignment = abi::ArenaAlignment;
    return {(Bytes / Alignment + 1) * Alignment,
            Which == exec::Arena::Input ? 1 + Landings : 1};
  }

  Overhead measureOverhead(ModuleOp Module) const override {
    bool UsesNccl = exec::SettingsOp::of(Module).getReplicas() > 1;
    return {.Workspaces = UsesNccl ? int64_t{abi::NcclBufferBytes} : 0};
  }

  llvm::Expected<std::string> emitAssembly(ModuleOp Module) const override {
    llvm::Expected<Toolkit> Tools = Toolkit::find();
    return Tools ? emitPtx(Module, *Tools, choosePtxChip(Chips))
                 : Tools.takeError();
  }

  llvm::Expected<std::vector<std::string>>
  emitObjects(ModuleOp Module, abi::Program &Program,
              const Packaging &How) const override;

private:
  unsigned oldest() const { return *llvm::min_element(Chips); }
  unsigned newest() const { return *llvm::max_element(Chips); }

  std::vector<unsigned> Chips;
  /// Whether the user has left the choice of those open.
  bool IsOpen;
  TargetRef Host;
};
} // namespace

void CudaTarget::addPasses(ExtensionPoint Where, Pipeline &Passes) const {
  constexpr bool Optional = true;
  switch (Where) {
  case ExtensionPoint::BeforeAutodiff:
    Passes.push_back({createJoinMatmulsPass(), Optional});
    return;
  case ExtensionPoint::BeforeDecompose:
    Passes.push_back({createSelectAttentionPass({.Chip = oldest()})});
    Passes.push_back({createCheckAttentionPass({.Chip = oldest()})});
    Passes.push_back({createSelectConvolutionsPass({.Chip = oldest()})});
    Passes.push_back({createSortScattersPass(), Optional});
    return;
  case ExtensionPoint::AfterSimplify:
    // It looks for the concatenation that simplify makes of slices' gradients.
    Passes.push_back({createPackAttentionPass(), Optional});
    Passes.push_back({createGroupHeadsPass({.Chip = oldest()}), Optional});
    // Padding would hide the formula that it looks for.
    Passes.push_back({createOnlineSoftmaxPass(), Optional});
    Passes.push_back({createPadMatmulsPass(), Optional});
    // The workspaces that NVIDIA advises for cuBLASLt.
    Passes.push_back({createSelectGemmsPass(
        {.Chip = oldest(),
         .WorkspaceBytes = (newest() >= 90 ? 32U : 4U) << 20})});
    Passes.push_back({createRelaxMathPass(), Optional});
    return;
  case ExtensionPoint::AfterOutline:
    Passes.push_back({createFuseHorizontallyPass(), Optional});
    return;
  case ExtensionPoint::CodeGeneration:
    Passes.push_back({createMergeLaunchesPass(), Optional});
    // It leaves routines for its fallbacks, which need kernels too.
    Passes.push_back({createCudaGemmsPass()});
    Passes.push_back({createCudaSubstitutesPass()});
    // Four floats are the 16 bytes that a thread can load at once.
    Passes.push_back({createEmitKernelsPass({.Width = 4,
                                             .ColumnWidth = 4,
                                             .LeastLanes = 32,
                                             .Lanes = 256,
                                             .NarrowIndices = true})});
    Passes.push_back({createCudaMatmulsPass({.Chip = oldest()})});
    Passes.push_back({createCudaAttentionPass(
        {.Chip = oldest(), .SharedBytes = findSharedBudget(Chips)})});
    Passes.push_back({createCudaToNVVMPass({.Chip = choosePtxChip(Chips)})});
    return;
  }
}

llvm::Expected<std::vector<std::string>>
CudaTarget::emitObjects(ModuleOp Module, abi::Program &Program,
                        const Packaging &How) const {
  abi::CudaTarget &Code = *Program.mutable_cuda();
  if (llvm::Error Failed = emitAssembly(Module).moveInto(*Code.mutable_ptx()))
    return Failed;
  Code.set_ptx_chip(choosePtxChip(Chips));
  llvm::Expected<Toolkit> Tools = Toolkit::find();
  auto Cubins = Tools ? Tools->assemble(Code.ptx(), Chips) : Tools.takeError();
  if (!Cubins)
    return Cubins.takeError();
  for (auto [Chip, Bytes] : llvm::zip_equal(Chips, *Cubins)) {
    abi::Cubin &Cubin = *Code.add_cubins();
    Cubin.set_chip(Chip);
    Cubin.set_code(std::move(Bytes));
  }
  // The host's object holds the program, and no code.
  OwningOpRef<ModuleOp> Empty = ModuleOp::create(Module.getLoc());
  return Host->emitObjects(*Empty, Program,
                           {How.Symbol, How.Wrap, /*MaySplit=*/false});
}

TargetRef makeTarget(std::vector<unsigned> Chips, TargetRef Host) {
  return std::make_shared<CudaTarget>(std::move(Chips), std::move(Host));
}

} // namespace ingot::cuda
