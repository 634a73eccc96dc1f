/// \file
/// The command `ingot`. It joins the front end to the compiler.

#include "compiler/driver/Budget.h"
#include "compiler/driver/Commands.h"
#include "compiler/driver/Explain.h"
#include "compiler/driver/Output.h"
#include "compiler/driver/Program.h"
#include "compiler/driver/Stages.h"
#include "compiler/driver/Target.h"
#include "compiler/explain/Scaling.h"
#include "frontend/Frontend.h"
#include "mlir/Parser/Parser.h"
#include "runtime/abi/Credentials.h"
#include "runtime/abi/Version.h"
#include "runtime/cli/CommandLine.h"
#include "runtime/cuda/Driver.h"
#include "tools/Help.h"
#include "tools/New.h"
#include "tools/Origin.h"
#include "tools/Report.h"
#include "tools/Request.h"
#include "tools/Topo.h"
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
  void chooseChips(mlir::ModuleOp Module);
  llvm::Error inspect(mlir::ModuleOp Module);
  llvm::Error dispatch(mlir::ModuleOp Module,
                       const std::optional<Decision> &Budget);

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
void Invocation::chooseChips(mlir::ModuleOp Module) {
  if (!Options.AnyChips)
    return;
  if (Command.get_name() == "build")
    fitChipsTo(Options, Options.Chips);
  if (!runsExecutable())
    return;
  auto Settings = exec::SettingsOp::of(Module);
  std::vector<unsigned> Cards = runtime::cuda::Driver().listChips();
  Cards.resize(
      std::min<size_t>(Cards.size(), Settings ? Settings.getReplicas() : 1));
  fitChipsTo(Options, Cards);
}

llvm::Error Invocation::inspect(mlir::ModuleOp Module) {
  if (Given.Timings)
    return printTimings(
        Module, Options,
        std::chrono::duration<double>(Clock::now() - Start).count(),
        llvm::outs());
  if (!Given.Dump.empty())
    return dumpStages(Module, Options, Given.Dump, Given.Locations);
  if (!Given.Diff.empty())
    return printDiff(Module, Options, Given.Diff, Given.Locations,
                     llvm::outs());
  std::string Shown = Given.After;
  if (Shown.empty()) {
    std::vector<Stage> Stages = listStages(Options);
    bool Simplifies = std::ranges::count(Stages, "simplify", &Stage::Name) != 0;
    Shown = Simplifies ? "simplify" : Stages.front().Name;
  }
  return printStage(Module, Options, Shown, Given.Locations, llvm::outs());
}

llvm::Error Invocation::dispatch(mlir::ModuleOp Module,
                                 const std::optional<Decision> &Budget) {
  const std::string &Name = Command.get_name();
  if (Name == "explain")
    return explain(Module, Options, Budget,
                   {Given.Json, *parseLinkSpeed(Given.LinkSpeed)},
                   llvm::outs());
  if (Name == "check")
    return llvm::Error::success();
  if (Name == "report")
    return reportModel({Module, Source, Budget, Options}, Given.Output);
  if ((runsExecutable() || Name == "build") && !Given.isStage())
    Options.Origin = describeOrigin({Module, Source, Budget, Options});
  if (runsExecutable())
    return buildAndRun(Module, Options, listArguments(Module));
  if (Name == "ir")
    return inspect(Module);
  if (llvm::sys::fs::equivalent(Given.Model, Given.Output))
    return llvm::createStringError(
        "the executable would replace the model file '" + Given.Model + "'");
  return buildExecutable(Module, Options, Given.Output);
}

int Invocation::runOnModel() {
  std::vector<frontend::Definition> Definitions;
  Definitions.reserve(Given.Definitions.size());
  for (llvm::StringRef Text : Given.Definitions)
    Definitions.push_back(frontend::Definition::parse(Text));
  mlir::OwningOpRef<mlir::ModuleOp> Module = frontend::compileModel(
      Context, Given.Model, Definitions, llvm::errs(), &Source);
  if (!Module)
    return Failed;
  if (int Status = runsExecutable() ? checkArguments(*Module) : Done)
    return Status;
  chooseChips(*Module);
  auto Again = [&](int64_t MicroBatch) {
    std::vector<frontend::Definition> Extended = Definitions;
    std::erase_if(Extended,
                  [](const auto &Each) { return Each.Name == "micro_batch"; });
    Extended.push_back({"micro_batch", std::to_string(MicroBatch)});
    return frontend::compileModel(Context, Given.Model, Extended,
                                  llvm::nulls());
  };
  llvm::Expected<std::optional<Decision>> Budget =
      fitToBudget(Module, Options, Again);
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
  // The passes' remarks are for `explain`.
  mlir::ScopedDiagnosticHandler Quiet(&Context, [](mlir::Diagnostic &Said) {
    return mlir::success(Said.getSeverity() ==
                         mlir::DiagnosticSeverity::Remark);
  });
  auto Module = mlir::parseSourceFile<mlir::ModuleOp>(Sources, &Context);
  if (!Module)
    return Failed;
  chooseChips(*Module);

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
  llvm::Expected<CompileOptions> Options = chooseOptions(Given);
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
    New.run();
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
