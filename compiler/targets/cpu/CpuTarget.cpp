#include "compiler/targets/cpu/CpuTarget.h"

#include "compiler/codegen/Functions.h"
#include "compiler/codegen/Passes.h"
#include "compiler/targets/cpu/Costs.h"
#include "compiler/targets/cpu/Object.h"
#include "compiler/targets/cpu/Passes.h"
#include "runtime/abi/program.pb.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"

using namespace mlir;

namespace ingot::cpu {

static std::vector<std::string> listKernels(ModuleOp Module) {
  std::vector<std::string> Kernels;
  for (Operation &Op : *Module.getBody())
    if (LaunchFacts::of(&Op))
      Kernels.push_back(SymbolTable::getSymbolName(&Op).str());
  return Kernels;
}

namespace {
class CpuTarget final : public Target {
public:
  explicit CpuTarget(Processor For) : For(std::move(For)) {}

  std::string name() const override { return "cpu"; }

  Traits traits() const override {
    return {.RowsPerDepth = 0.5,
            .FlopCost = PerMatmulFlop / PerByte,
            .InstructionCost = PerInstruction / PerByte,
            .SumsBands = false,
            .HostRepeatsAttention = true,
            .HasCard = false,
            .AssemblyExtension = "s",
            .AssemblySummary = "The machine code of the kernels"};
  }

  void printIdentity(raw_ostream &Out) const override {
    Out << For.VectorBits << "-bit vectors, " << For.Tuning << " "
        << llvm::join(For.Features, ",");
  }

  using Target::settle;
  llvm::Expected<TargetRef> settle(const Card &On) const override {
    return llvm::createStringError("'" + On.Name +
                                   "' is a GPU, which needs --target cuda");
  }

  TargetRef host() const override { return shared_from_this(); }

  llvm::Error checkRunsHere() const override {
    if (!For.isForeign())
      return llvm::Error::success();
    return llvm::createStringError(
        "this machine cannot run code for '" + For.Name +
        "'; use `ingot build`, and copy the executable to one that can");
  }

  void addPasses(ExtensionPoint Where, Pipeline &Passes) const override {
    if (Where == ExtensionPoint::AfterSimplify)
      Passes.push_back({createSpreadRowsPass(), /*IsOptional=*/true});
    if (Where != ExtensionPoint::CodeGeneration)
      return;
    // A walk down columns takes two cache lines from each row that it touches.
    constexpr unsigned ColumnWidth = 32;
    unsigned Width = For.VectorBits / 32;
    Passes.push_back(
        {createEmitKernelsPass({.Width = Width, .ColumnWidth = ColumnWidth})});
    Passes.push_back({createCpuTemplatesPass(
        {.Width = Width, .Registers = For.VectorRegisters})});
    Passes.push_back({createCpuLoopsPass()});
    Passes.push_back({createCpuToLLVMPass()});
  }

  Estimate estimate(const Work &Kernel,
                    exec::SettingsOp Settings) const override {
    // Local replicas divide the cores.
    return {cpu::estimateSeconds(
        Kernel, For, std::max<uint64_t>(Cores / Settings.getReplicas(), 1))};
  }

  Allocation allocate(exec::Arena, int64_t Bytes) const override {
    return {roundToPages(Bytes)};
  }

  Overhead measureOverhead(ModuleOp Module) const override {
    return cpu::measureOverhead(Module, For, Cores);
  }

  llvm::Expected<std::string> emitAssembly(ModuleOp Module) const override {
    return emitMachineCode(Module, For, listKernels(Module), "",
                           Format::Assembly);
  }

  llvm::Expected<std::vector<std::string>>
  emitObjects(ModuleOp Module, abi::Program &Program,
              const Packaging &How) const override {
    if (Program.target_case() == abi::Program::TARGET_NOT_SET)
      Program.mutable_cpu()->mutable_features()->Add(For.Features.begin(),
                                                     For.Features.end());
    std::string Bytes =
        How.Wrap ? How.Wrap(Program) : Program.SerializeAsString();
    if (How.MaySplit)
      return cpu::emitObjects(Module, For, listKernels(Module), Bytes,
                              How.Symbol);
    llvm::Expected<std::string> Only = emitMachineCode(
        Module, For, listKernels(Module), Bytes, Format::Object, How.Symbol);
    if (!Only)
      return Only.takeError();
    return std::vector{std::move(*Only)};
  }

private:
  Processor For;
  unsigned Cores = llvm::hardware_concurrency().compute_thread_count();
};
} // namespace

TargetRef makeTarget(Processor For) {
  return std::make_shared<CpuTarget>(std::move(For));
}

} // namespace ingot::cpu
