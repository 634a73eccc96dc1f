#include "tools/ingot/Topo.h"

#include "compiler/codegen/TemporaryFile.h"
#include "compiler/targets/registry/Registry.h"
#include "compiler/training/step/Assemble.h"
#include "runtime/engine/cuda/Driver.h"
#include "runtime/engine/topology/Report.h"
#include "runtime/support/Error.h"
#include "tools/ingot/Build.h"
#include "tools/ingot/Help.h"
#include "llvm/Support/Program.h"

namespace ingot {

static constexpr int Failed = 1, WrongUsage = 2;

/// The engines come only with an executable, so one is built. It never trains.
static constexpr const char *Probe = R"(
input x: f32[1]
input label: i32[]
data train {
  x = npy("x.npy")
  label = npy("label.npy")
}
model {
  minimize cross_entropy(linear(x, 2), label)
}
train {
  batch = 1
  steps = 1
  optimizer = sgd(1)
}
)";

TopoCommand::TopoCommand(CLI::App &Tool)
    : Command(*Tool.add_subcommand(
          "topo", "Show the devices and the links between them")) {
  CLI::Option *Measure = Command.add_flag(
      "--measure", Measures, "Also time all-reduce, by message size");
  Command
      .add_option("--target", Target,
                  "What to measure (default: cuda if there are several GPUs)")
      ->type_name("cpu|cuda[:sm_NN,...]")
      ->needs(Measure);
  Command
      .add_option("--replicas", Replicas,
                  "How many take part (default: one for each GPU, or 2)")
      ->type_name("N")
      ->check(CLI::Range(2, 1024).description(""))
      ->needs(Measure);
  Command.footer(formatExamples({"topo", "topo --measure --replicas 2"}));
}

bool TopoCommand::wasGiven() const { return Command.parsed(); }

int TopoCommand::run() const {
  if (Measures)
    return measure();
  llvm::outs() << runtime::describeTopology();
  return 0;
}

static int report(llvm::Error Failure, int Status) {
  llvm::errs() << "error: " << llvm::toString(std::move(Failure)) << "\n";
  return Status;
}

/// None if there is no driver that works.
static std::vector<unsigned> findCards() {
  try {
    return runtime::cuda::Driver().listChips();
  } catch (const runtime::Error &) {
    return {};
  }
}

int TopoCommand::measure() const {
  std::vector<unsigned> Cards = findCards();
  CompileOptions Options;
  const char *Usual = Cards.size() > 1 ? TargetOfCards.data() : "cpu";
  if (llvm::Error Unknown =
          parseTarget(Target.empty() ? Usual : Target).moveInto(Options.For))
    return report(std::move(Unknown), WrongUsage);
  size_t Gpus = Options.For->countDevices(Cards.size());
  Options.For = Cards.empty() ? Options.For->settle(nullptr)
                              : Options.For->settle([&] { return Cards; });
  std::string Count =
      std::to_string(Replicas != 0 ? Replicas : std::max<size_t>(Gpus, 2));

  TemporaryFile Executable;
  if (llvm::Error Failure = Executable.create("exe", ""))
    return report(std::move(Failure), Failed);
  mlir::DialectRegistry Registry;
  registerDialects(Registry);
  mlir::MLIRContext Context(Registry, mlir::MLIRContext::Threading::DISABLED);
  frontend::Snapshot Source{"topo.ingot",
                            {{"topo.ingot", Probe}},
                            {{"replicas", Count}, {"batch", Count}}};
  mlir::OwningOpRef<mlir::ModuleOp> Module =
      step::compileModel(Context, Source, llvm::errs());
  if (!Module)
    return Failed;
  if (llvm::Error Failure =
          buildExecutable(*Module, Options, Executable.path()))
    return report(std::move(Failure), Failed);

  std::string Reason;
  int Status = llvm::sys::ExecuteAndWait(
      Executable.path(), {Executable.path(), "topo", "--measure"}, {}, {}, 0, 0,
      &Reason);
  if (Status >= 0)
    return Status;
  return report(llvm::createStringError("the measuring program '" +
                                        Executable.path() +
                                        "' did not finish: " + Reason),
                Failed);
}

} // namespace ingot
