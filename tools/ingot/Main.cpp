/// \file
/// The command `ingot`. It joins the front end to the compiler.

#include "compiler/driver/Budget.h"
#include "compiler/driver/Output.h"
#include "compiler/driver/Program.h"
#include "compiler/inspect/explain/Explain.h"
#include "compiler/inspect/explain/Scaling.h"
#include "compiler/inspect/ir/Stages.h"
#include "compiler/targets/registry/Registry.h"
#include "compiler/training/step/Assemble.h"
#include "mlir/Parser/Parser.h"
#include "runtime/abi/Credentials.h"
#include "runtime/abi/Version.h"
#include "runtime/engine/cuda/Driver.h"
#include "runtime/trainer/cli/CommandLine.h"
#include "tools/ingot/Build.h"
#include "tools/ingot/Help.h"
#include "tools/ingot/New.h"
#include "tools/ingot/Origin.h"
#include "tools/ingot/Report.h"
#include "tools/ingot/Request.h"
#include "tools/ingot/Topo.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"

#include <chrono>
#include <csignal>

using namespace ingot;
using Clock = std::chrono::steady_clock;

static constexpr int Done = 0, Failed = 1, WrongUsage = 2;

static int report(const llvm::Twine &Message, int Status) {
  llvm::errs() << "error: " << ingot::abi::withoutCredentials(Message.str())
               << "\n";
  return Status;
}

static int conclude(llvm::Error Failure) {
  if (!Failure)
    return Done;
  if (!Failure.isA<Refusal>())
    return report(llvm::toString(std::move(Failure)), Failed);
  llvm::errs() << llvm::toString(std::move(Failure));
  return Failed;
}

namespace {

/// One command, on one model.
class Invocation {
public:
  Invocation(const CLI::App &Command, const Request &Given,
             CompileOptions Options)
      : Command(Command), Given(Given), Options(std::move(Options)) {
    mlir::DialectRegistry Registry;
    registerDialects(Registry);
    Context.appendDialectRegistry(Registry);
  }

  int run() {
    if (Command.get_name() == "report" &&
        llvm::sys::fs::is_directory(Given.Model))
      return conclude(reportRun(Context, Given.Model, Given.Output));
    return Given.isStage() ? runOnStage() : runOnModel();
  }

private:
  int runOnModel();
  int runOnStage();
  /// Only the commands that the executable carries out have flags to pass on.
  bool runsExecutable() const { return Command.get_allow_extras(); }
  std::vector<std::string> listArguments(mlir::ModuleOp Module) const;
  int checkArguments(mlir::ModuleOp Module) const;
  void settleTarget(mlir::ModuleOp Module);
  llvm::Error inspect(mlir::ModuleOp Module);
  llvm::Error dispatch(mlir::ModuleOp Module,
                       const std::optional<PassRemark> &Budget);

  const CLI::App &Command;
  const Request &Given;
  CompileOptions Options;
  frontend::Snapshot Source;
  Clock::time_point Start = Clock::now();
  mlir::MLIRContext Context{mlir::MLIRContext::Threading::DISABLED};
};

} // namespace

std::vector<std::string>
Invocation::listArguments(mlir::ModuleOp Module) const {
  std::vector<std::string> Arguments{Module.getName().value_or("model").str(),
                                     Command.get_name()};
  llvm::append_range(Arguments, Command.remaining());
  if (Options.Probes)
    Arguments.emplace_back("--find-nan");
  return Arguments;
}

/// So that a slip does not cost the wait for a compile.
int Invocation::checkArguments(mlir::ModuleOp Module) const {
  std::vector<std::string> Arguments = listArguments(Module);
  auto Compile = [&](std::string_view Text) -> std::optional<abi::Program> {
    std::optional<Origin> Then =
        llvm::expectedToOptional(restoreOrigin(*Module.getContext(), Text));
    return Then ? std::optional(buildProgram(*Then->Module)) : std::nullopt;
  };
  return runtime::checkCommandLine(
      buildProgram(Module),
      llvm::map_to_vector(Arguments,
                          [](const std::string &Word) { return Word.c_str(); }),
      Compile);
}

/// An executable that runs here needs code only for the cards that it will
/// take.
void Invocation::settleTarget(mlir::ModuleOp Module) {
  if (Command.get_name() == "build")
    Options.For = Options.For->settle(nullptr);
  if (runsExecutable())
    Options.For = Options.For->settle([&] {
      auto Settings = exec::SettingsOp::of(Module);
      std::vector<unsigned> Cards = runtime::cuda::Driver().listChips();
      Cards.resize(std::min<size_t>(Cards.size(),
                                    Settings ? Settings.getReplicas() : 1));
      return Cards;
    });
}

llvm::Error Invocation::inspect(mlir::ModuleOp Module) {
  if (Given.Timings)
    return printTimings(
        Module, Options,
        std::chrono::duration<double>(Clock::now() - Start).count(),
        llvm::outs());
  StageView View{Given.Locations};
  if (!Given.Part.empty())
    if (llvm::Error Unknown =
            Focus::find(Given.Part, Module, Options).moveInto(View.Part))
      return Unknown;
  if (!Given.Dump.empty())
    return dumpStages(Module, Options, Given.Dump, View);
  if (!Given.Diff.empty())
    return printDiff(Module, Options, Given.Diff, View, llvm::outs());
  std::string Shown = Given.After;
  if (Shown.empty()) {
    std::vector<Stage> Stages = listStages(Options);
    bool Simplifies = std::ranges::count(Stages, "simplify", &Stage::Name) != 0;
    Shown = Simplifies ? "simplify" : Stages.front().Name;
  }
  return printStage(Module, Options, Shown, View, llvm::outs());
}

llvm::Error Invocation::dispatch(mlir::ModuleOp Module,
                                 const std::optional<PassRemark> &Budget) {
  const std::string &Name = Command.get_name();
  if (Name == "explain")
    return explain(Module, Options, Budget,
                   {Given.Json, Given.Speeds, Given.Remarks,
                    llvm::expectedToOptional(findCard(Given.Card)),
                    Given.isStage() ? nullptr : &Source},
                   llvm::outs());
  if (Name == "check")
    return llvm::Error::success();
  if (Name != "ir" && llvm::sys::fs::equivalent(Given.Model, Given.Output))
    return llvm::createStringError(
        llvm::formatv("the {0} would replace the model file '{1}'",
                      Name == "report" ? "report" : "executable", Given.Model));
  if (Name == "report")
    return reportModel({Module, Source, Budget, Options}, Given.Output);
  if ((runsExecutable() || Name == "build") && !Given.isStage())
    Options.Origin = describeOrigin({Module, Source, Budget, Options},
                                    Given.Cpu, Given.Strip);
  if (runsExecutable())
    return buildAndRun(Module, Options, listArguments(Module));
  if (Name == "ir")
    return inspect(Module);
  return buildExecutable(Module, Options, Given.Output);
}

int Invocation::runOnModel() {
  Source.Path = Given.Model;
  for (llvm::StringRef Text : Given.Definitions)
    Source.Definitions.push_back(frontend::Definition::parse(Text));
  mlir::OwningOpRef<mlir::ModuleOp> Module =
      step::compileModel(Context, Source, llvm::errs());
  if (!Module)
    return Failed;
  if (int Status = runsExecutable() ? checkArguments(*Module) : Done)
    return Status;
  settleTarget(*Module);
  llvm::Expected<std::optional<PassRemark>> Budget =
      fitToBudget(Module, Source, Options);
  return conclude(Budget ? dispatch(*Module, *Budget) : Budget.takeError());
}

int Invocation::runOnStage() {
  if (Command.get_option_no_throw("--from") == nullptr)
    return report("'" + Command.get_name() + "' needs the model file",
                  WrongUsage);
  auto Text = llvm::MemoryBuffer::getFile(Given.Model);
  if (!Text)
    return report("cannot read '" + Given.Model +
                      "': " + Text.getError().message(),
                  Failed);
  llvm::SourceMgr Sources;
  Sources.AddNewSourceBuffer(std::move(*Text), llvm::SMLoc());
  mlir::SourceMgrDiagnosticHandler Handler(Sources, &Context);
  Context.printOpOnDiagnostic(false);
  auto Module = mlir::parseSourceFile<mlir::ModuleOp>(Sources, &Context);
  if (!Module)
    return Failed;
  settleTarget(*Module);

  // A pass relies on what earlier ones promise, which no verifier checks in
  // full, and which an edit or a wrong --from can break.
  int Status = Failed;
  llvm::CrashRecoveryContext::Enable();
  if (llvm::CrashRecoveryContext().RunSafely(
          [&] { Status = conclude(dispatch(*Module, std::nullopt)); }))
    return Status;
  std::_Exit(conclude(makePipelineError(Options)));
}

static int run(const CLI::App &Command, const Request &Given) {
  llvm::Expected<CompileOptions> Options = chooseOptions(Command, Given);
  if (!Options)
    return report(llvm::toString(Options.takeError()), WrongUsage);
  if (!Given.List)
    return Invocation(Command, Given, std::move(*Options)).run();
  for (const Stage &Each : listStages(*Options))
    llvm::outs() << llvm::formatv("{0,-22}{1}{2}\n", Each.Name, Each.Summary,
                                  Each.Optional ? " (optional)" : "");
  return Done;
}

static int parseAndRun(int Count, char **Arguments) {
  CLI::App Tool("Compiles a model file into a fast stand-alone trainer.",
                "ingot");
  Tool.set_version_flag("--version", std::string("ingot ") + abi::Release,
                        "Print the version and exit");
  NewCommand New(Tool);
  Request Given;
  addModelCommands(Tool, Given);
  TopoCommand Topo(Tool);
  Tool.footer(formatExamples(
      {"new churn", "train mlp.ingot", "build mlp.ingot -o mlp", "ir --help"}));
  Tool.require_subcommand(0, 1);
  try {
    Tool.parse(Count, Arguments);
  } catch (const CLI::Success &Help) {
    std::ostringstream Text;
    int Status = Tool.exit(Help, Text);
    llvm::outs() << Text.str();
    return Status;
  } catch (const CLI::ParseError &Wrong) {
    return report(llvm::Twine(Wrong.what()) +
                      "\nRun with --help for the usage.",
                  WrongUsage);
  }
  if (New.wasGiven()) {
    New.run(Arguments);
    return Done;
  }
  if (Topo.wasGiven())
    return Topo.run();
  if (!Tool.get_subcommands().empty())
    return run(*Tool.get_subcommands().front(), Given);
  llvm::errs() << Tool.help();
  return WrongUsage;
}

int main(int Count, char **Arguments) {
  // A limit on the size of files becomes an ordinary write error. LLVM would
  // put its own handler in the place of SIG_IGN.
  sigset_t TooLarge;
  sigemptyset(&TooLarge);
  sigaddset(&TooLarge, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &TooLarge, nullptr);
  try {
    int Status = parseAndRun(Count, Arguments);
    return std::max(Status,
                    conclude(finishStream(llvm::outs(), "to standard output")));
  } catch (const std::exception &Unexpected) {
    return report(Unexpected.what(), Failed);
  }
}
