/// \file
/// The command line of `ingot`. It joins the front end to the compiler.

#include "compiler/driver/Budget.h"
#include "compiler/driver/Commands.h"
#include "compiler/driver/Explain.h"
#include "compiler/explain/Scaling.h"
#include "frontend/Frontend.h"
#include "tools/Topo.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <CLI/CLI.hpp>

using namespace ingot;

static constexpr int Done = 0, Failed = 1, WrongUsage = 2;

namespace {
struct Request {
  std::string Model, Target = "cpu", Output, After = "simplify", Dump;
  std::vector<std::string> Definitions;
  std::string LinkSpeed = "100Gbit/s";
  bool List = false, Locations = false, Json = false;
};
} // namespace

static CLI::App &addCommand(CLI::App &Tool, const char *Name,
                            const char *Summary, Request &Given) {
  CLI::App &Command = *Tool.add_subcommand(Name, Summary);
  Command.add_option("MODEL", Given.Model, "The model file")
      ->required()
      ->type_name("");
  Command
      .add_option("-D", Given.Definitions,
                  "Override a const or a train setting")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->check([](const std::string &Text) {
        size_t Equals = Text.find('=');
        return Equals != 0 && Equals != std::string::npos
                   ? ""
                   : "'" + Text + "' is not NAME=VALUE";
      });
  Command.add_option("--target", Given.Target, "What to compile for")
      ->type_name("cpu|cuda[:sm_NN,...]");
  return Command;
}

static void addCommands(CLI::App &Tool, Request &Given) {
  addCommand(Tool, "check", "Report the errors in a model", Given);
  addCommand(Tool, "build", "Compile a model into a stand-alone executable",
             Given)
      .add_option("-o", Given.Output, "The executable")
      ->type_name("EXE")
      ->required();
  addCommand(Tool, "train", "Build a model, through a cache, and train it",
             Given)
      .allow_extras()
      ->footer("Other flags follow MODEL and go to the executable's `train`:\n"
               "  --out DIR  --overwrite  --resume  --steps N  --stop-after N  "
               "--seed N\n"
               "  --set NAME=VALUE  --threads N  --weights FILE  --fresh GLOB\n"
               "  --validate-every N  --save-every N  --best METRIC");

  CLI::App &Explain = addCommand(
      Tool, "explain", "Show a model's layers, memory and plan", Given);
  Explain.add_flag("--json", Given.Json, "Print JSON");
  Explain
      .add_option("--link-speed", Given.LinkSpeed,
                  "Of each replica, to estimate scaling (default: 100Gbit/s)")
      ->type_name("SPEED")
      ->check([](const std::string &Text) {
        return parseLinkSpeed(Text)
                   ? ""
                   : "'" + Text +
                         "' is not a speed such as 25GB/s or 100Gbit/s";
      });

  CLI::App &Ir = addCommand(Tool, "ir", "Show a model between passes", Given);
  CLI::Option *After =
      Ir.add_option("--after", Given.After,
                    "Print it after this pass (default: simplify)")
          ->type_name("PASS");
  CLI::Option *Dump =
      Ir.add_option("--dump", Given.Dump, "Write it after every pass")
          ->type_name("DIR")
          ->excludes(After);
  Ir.add_flag("--list", Given.List, "List the passes")->excludes(After, Dump);
  Ir.add_flag("--locations", Given.Locations, "Show each op's layer and line");
  // The list of passes is the one thing that needs no model.
  Ir.get_option("MODEL")->required(false);
  Ir.callback([&Given] {
    if (!Given.List && Given.Model.empty())
      throw CLI::RequiredError("MODEL");
  });
}

static llvm::Error dispatch(const CLI::App &Command, const Request &Given,
                            const CompileOptions &Options,
                            mlir::OwningOpRef<mlir::ModuleOp> Owned,
                            Elaborate Again) {
  llvm::Expected<std::optional<Decision>> Budget =
      fitToBudget(Owned, Options, Again);
  if (!Budget)
    return Budget.takeError();
  mlir::ModuleOp Module = *Owned;
  const std::string &Name = Command.get_name();
  if (Name == "explain")
    return explain(Module, Options, *Budget,
                   {Given.Json, *parseLinkSpeed(Given.LinkSpeed)},
                   llvm::outs());
  if (Name == "check")
    return llvm::Error::success();
  if (Name == "train")
    return buildAndTrain(Module, Options, Command.remaining());
  if (Name == "ir")
    return Given.Dump.empty()
               ? printStage(Module, Options, Given.After, Given.Locations,
                            llvm::outs())
               : dumpStages(Module, Options, Given.Dump, Given.Locations);
  if (llvm::sys::fs::equivalent(Given.Model, Given.Output))
    return llvm::createStringError(
        "the executable would replace the model file '" + Given.Model + "'");
  return buildExecutable(Module, Options, Given.Output);
}

static int report(const llvm::Twine &Message, int Status) {
  llvm::errs() << "error: " << Message << "\n";
  return Status;
}

static int run(const CLI::App &Command, const Request &Given) {
  llvm::Expected<CompileOptions> Options = parseTarget(Given.Target);
  if (!Options)
    return report(llvm::toString(Options.takeError()), WrongUsage);
  std::vector<Stage> Stages = listStages(*Options);
  if (std::ranges::count(Stages, Given.After, &Stage::Name) == 0)
    return report("this target has no pass '" + Given.After +
                      "'; --list shows those that it has",
                  WrongUsage);
  if (Given.List) {
    for (const Stage &Each : Stages)
      llvm::outs() << llvm::formatv("{0,-20}{1}\n", Each.Name, Each.Summary);
    return Done;
  }

  std::vector<frontend::Definition> Definitions;
  Definitions.reserve(Given.Definitions.size());
  for (llvm::StringRef Text : Given.Definitions)
    Definitions.push_back(
        {Text.split('=').first.str(), Text.split('=').second.str()});
  mlir::DialectRegistry Registry;
  registerDialects(Registry);
  mlir::MLIRContext Context(Registry, mlir::MLIRContext::Threading::DISABLED);
  mlir::OwningOpRef<mlir::ModuleOp> Module =
      frontend::compileModel(Context, Given.Model, Definitions, llvm::errs());
  if (!Module)
    return Failed;
  auto Again = [&](int64_t MicroBatch) {
    std::vector<frontend::Definition> Extended = Definitions;
    std::erase_if(Extended,
                  [](const auto &Each) { return Each.Name == "micro_batch"; });
    Extended.push_back({"micro_batch", std::to_string(MicroBatch)});
    return frontend::compileModel(Context, Given.Model, Extended,
                                  llvm::nulls());
  };
  llvm::Error Failure =
      dispatch(Command, Given, *Options, std::move(Module), Again);
  if (!Failure)
    return Done;
  if (!Failure.isA<Refusal>())
    return report(llvm::toString(std::move(Failure)), Failed);
  llvm::errs() << llvm::toString(std::move(Failure));
  return Failed;
}

static int parseAndRun(int Count, char **Arguments) {
  CLI::App Tool("Compiles a model file into a fast stand-alone trainer.",
                "ingot");
  Request Given;
  addCommands(Tool, Given);
  TopoCommand Topo(Tool);
  Tool.require_subcommand(0, 1);
  try {
    Tool.parse(Count, Arguments);
  } catch (const CLI::Success &Help) {
    return Tool.exit(Help);
  } catch (const CLI::ParseError &Wrong) {
    return report(llvm::Twine(Wrong.what()) +
                      "\nRun with --help for the usage.",
                  WrongUsage);
  }
  if (Topo.wasGiven())
    return Topo.run();
  if (!Tool.get_subcommands().empty())
    return run(*Tool.get_subcommands().front(), Given);
  llvm::errs() << Tool.help();
  return WrongUsage;
}

int main(int Count, char **Arguments) {
  try {
    return parseAndRun(Count, Arguments);
  } catch (const std::exception &Unexpected) {
    return report(Unexpected.what(), Failed);
  }
}
