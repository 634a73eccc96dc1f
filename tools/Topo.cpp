#include "tools/Topo.h"

#include "compiler/codegen/TemporaryFile.h"
#include "compiler/driver/Commands.h"
#include "compiler/driver/Target.h"
#include "frontend/Frontend.h"
#include "runtime/cuda/Driver.h"
#include "runtime/support/Error.h"
#include "runtime/topology/Report.h"
#include "tools/Help.h"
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
  std::vector<unsigned> Cards =
      Target == "cpu" ? std::vector<unsigned>() : findCards();
  size_t Gpus = Cards.size();
  const char *Usual = Gpus > 1 ? "cuda" : "cpu";
  llvm::Expected<CompileOptions> Options =
      parseTarget(Target.empty() ? Usual : Target);
  if (!Options)
    return report(Options.takeError(), WrongUsage);
  fitChipsTo(*Options, Cards.empty() ? Options->Chips : Cards);
  std::string Count =
      std::to_string(Replicas != 0 ? Replicas : std::max<size_t>(Gpus, 2));

  TemporaryFile Model, Executable;
  if (llvm::Error Failure = llvm::joinErrors(Model.create("ingot", Probe),
                                             Executable.create("exe", "")))
    return report(std::move(Failure), Failed);
  mlir::DialectRegistry Registry;
  registerDialects(Registry);
  mlir::MLIRContext Context(Registry, mlir::MLIRContext::Threading::DISABLED);
  mlir::OwningOpRef<mlir::ModuleOp> Module = frontend::compileModel(
      Context, Model.path(), {{"replicas", Count}, {"batch", Count}},
      llvm::errs());
  if (!Module)
    return Failed;
  if (llvm::Error Failure =
          buildExecutable(*Module, *Options, Executable.path()))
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
