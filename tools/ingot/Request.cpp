#include "tools/ingot/Request.h"

#include "compiler/inspect/explain/Scaling.h"
#include "compiler/inspect/ir/Stages.h"
#include "compiler/targets/registry/Registry.h"
#include "tools/ingot/Help.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <CLI/CLI.hpp>

using llvm::createStringError;

namespace ingot {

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
  Command
      .add_option("--cpu", Given.Cpu,
                  "The processor to compile for (default: this machine's)")
      ->type_name("native|avx2|avx512|neon|NAME");
  Command
      .add_option("--disable", Given.Disabled,
                  "Leave out an optional pass; see `ingot ir --list`")
      ->type_name("PASS")
      ->allow_extra_args(false);
  return Command;
}

static CLI::App &allowStage(CLI::App &Command, Request &Given) {
  Command.get_option("MODEL")->description(
      "The model file, or a .mlir file from `ingot ir`");
  Command
      .add_option("--from", Given.From,
                  "The last pass that a .mlir file has been through\n"
                  "(default: the one in its name, as --dump gives it)")
      ->type_name("PASS");
  return Command;
}

static void addBuildAndTrain(CLI::App &Tool, Request &Given) {
  CLI::App &Build = addCommand(
      Tool, "build", "Compile a model into a stand-alone executable", Given);
  allowStage(Build, Given)
      .add_option("-o", Given.Output, "The executable")
      ->type_name("EXE")
      ->required();
  Build.add_flag("--find-nan", Given.FindNan,
                 "Add the probes that `EXE train --find-nan` needs");
  Build.add_flag("--strip", Given.Strip,
                 "Leave the model's text out of the executable");
  Build.footer(formatExamples(
      {"build mlp.ingot -o mlp",
       "build gpt.ingot --target cuda:sm_90 -D precision=bf16 -o gpt"}));

  CLI::App &Train = addCommand(
      Tool, "train", "Build a model, through a cache, and train it", Given);
  Train.add_flag("--find-nan", Given.FindNan,
                 "Replay the step that failed, and name the op at fault");
  allowStage(Train, Given)
      .allow_extras()
      ->footer("Other flags follow MODEL and go to the executable's `train`:\n"
               "  --out DIR  --overwrite  --resume  --steps N  --stop-after N  "
               "--seed N\n"
               "  --set NAME=VALUE  --threads N  --weights FILE  --fresh GLOB\n"
               "  --validate-every N  --save-every N  --best METRIC  "
               "--profile\n  --keep N  --timeout SECONDS  --data-changed  "
               "--new-data\n\n" +
               formatExamples({"train mlp.ingot --out runs/first",
                               "train mlp.ingot --out runs/first --resume",
                               "train gpt.ingot -D depth=8 --set rate=3e-4"}));
}

/// They share `train`'s cache.
static void addUses(CLI::App &Tool, Request &Given) {
  auto Add = [&](const char *Name, const char *Summary, const char *Flags,
                 const char *Example) {
    addCommand(Tool, Name, Summary, Given)
        .allow_extras()
        ->footer(std::string(
                     "Other flags follow MODEL and go to the executable's `") +
                 Name +
                 "`:\n  --weights FILE  --fresh GLOB  --set NAME=VALUE  --seed "
                 "N  --threads N\n  " +
                 Flags + "\n\n" + formatExamples({Example}));
  };
  Add("eval", "Score weights on the validation data",
      "--timeout SECONDS  --new-data",
      "eval mlp.ingot --weights runs/mlp/best.safetensors");
  Add("predict", "Write an output for each row of new data",
      "--input NAME=FILE  --output NAME  -o FILE",
      "predict churn.ingot --weights runs/churn --input new.csv -o out.csv");
  Add("generate", "Continue a text with a language model",
      "--prompt TEXT  --ids FILE.npy  --count N  --temperature T  --top-k N\n  "
      "--output NAME",
      "generate gpt.ingot --weights runs/gpt --prompt 'Once upon'");
}

static void addExplain(CLI::App &Tool, Request &Given) {
  CLI::App &Explain = addCommand(
      Tool, "explain", "Show a model's layers, memory and plan", Given);
  Explain.footer(
      formatExamples({"explain gpt.ingot", "explain gpt.ingot --card h100",
                      "explain gpt.ingot -D 'memory=20 MiB' --json"}));
  allowStage(Explain, Given)
      .add_flag("--remarks", Given.Remarks,
                "List what each pass did, and what stopped it");
  Explain
      .add_option("--card", Given.Card,
                  "Say whether the plan fits this GPU, such as h100")
      ->type_name("NAME");
  Explain.add_flag("--json", Given.Json, "Print JSON");
  Explain
      .add_option_function<std::string>(
          "--host-memory",
          [&Given](const std::string &Size) {
            Given.Definitions.push_back("host_memory=" + Size);
          },
          "What a replica may offload; short for -D host_memory=SIZE")
      ->type_name("SIZE");
  auto AddSpeed = [&](const char *Flag, double &Speed, const char *Help) {
    Explain
        .add_option_function<std::string>(
            Flag,
            [&Speed, Flag](const std::string &Text) {
              std::optional<double> Parsed = parseLinkSpeed(Text);
              if (!Parsed)
                throw CLI::ValidationError(
                    Flag,
                    "'" + Text +
                        "' is not a speed such as 25GB/s or 100Gbit/s, nor one "
                        "of pcie3 to pcie5 and nvlink3 to nvlink5");
              Speed = *Parsed;
            },
            Help)
        ->type_name("SPEED");
  };
  AddSpeed("--link-speed", Given.Speeds.Replicas,
           "From one replica to the next (default: 100Gbit/s)");
  AddSpeed("--host-link-speed", Given.Speeds.Host,
           "Between a card and its host (default: pcie4)");
}

static void addIr(CLI::App &Tool, Request &Given) {
  CLI::App &Ir = allowStage(
      addCommand(Tool, "ir", "Show a model between passes", Given), Given);
  std::array Views{
      Ir.add_option("--after", Given.After,
                    "Print it after this pass (default: simplify)")
          ->type_name("PASS"),
      Ir.add_option("--diff", Given.Diff, "Print what this pass changes")
          ->type_name("PASS"),
      Ir.add_option("--dump", Given.Dump, "Write it after every pass")
          ->type_name("DIR"),
      Ir.add_flag("--timings", Given.Timings, "Time every pass"),
      Ir.add_flag("--list", Given.List, "List the passes")};
  for (auto [Place, View] : llvm::enumerate(Views))
    for (CLI::Option *Earlier : llvm::ArrayRef(Views).take_front(Place))
      View->excludes(Earlier);
  Ir.add_flag("--locations", Given.Locations, "Show each op's layer and line");
  std::array Parts{
      Ir.add_option("--layer", Given.Part.Layer, "Show only these layers")
          ->type_name("GLOB"),
      Ir.add_option("--line", Given.Part.Line,
                    "Show only what comes from this line")
          ->type_name("[FILE:]N"),
      Ir.add_option("--kernel", Given.Part.Kernel,
                    "Show only this kernel, as a profile names it")
          ->type_name("NAME")};
  for (CLI::Option *Part : Parts)
    Part->excludes("--dump")->excludes("--timings")->excludes("--list");
  Ir.footer(formatExamples({"ir --list", "ir mlp.ingot --diff fuse",
                            "ir gpt.ingot --layer 'h.0.*' --after fuse",
                            "ir mlp.ingot --target cuda --after assembly"}));
  // The list of passes is the one thing that needs no model.
  Ir.get_option("MODEL")->required(false);
  Ir.callback([&Given] {
    if (!Given.List && Given.Model.empty())
      throw CLI::RequiredError("MODEL");
  });
}

static void addReport(CLI::App &Tool, Request &Given) {
  CLI::App &Report = addCommand(
      Tool, "report", "Write one HTML page on a model or a run", Given);
  allowStage(Report, Given)
      .get_option("MODEL")
      ->description("The model file, a .mlir file, or a run's folder");
  Report.add_option("-o", Given.Output, "The page")
      ->type_name("FILE.html")
      ->required();
  Report.footer(formatExamples(
      {"report gpt.ingot -o gpt.html", "report runs/first -o first.html"}));
  Report.callback([&Report, &Given] {
    if (!llvm::sys::fs::is_directory(Given.Model))
      return;
    for (const CLI::Option *Flag : Report.parse_order())
      if (Flag->nonpositional() && !Flag->check_name("-o"))
        throw CLI::ValidationError(Flag->get_name() +
                                   " is for a model file; a run is reported "
                                   "as it was built");
  });
}

void addModelCommands(CLI::App &Tool, Request &Given) {
  addCommand(Tool, "check", "Report the errors in a model", Given)
      .footer(
          formatExamples({"check gpt.ingot", "check gpt.ingot -D heads=8"}));
  addBuildAndTrain(Tool, Given);
  addUses(Tool, Given);
  addExplain(Tool, Given);
  addIr(Tool, Given);
  addReport(Tool, Given);
}

static llvm::Error checkKnown(llvm::StringRef Name,
                              llvm::ArrayRef<Stage> Stages) {
  if (std::ranges::count(Stages, Name, &Stage::Name) != 0)
    return llvm::Error::success();
  return createStringError("this target has no pass '" + Name +
                           "'; --list shows those that it has");
}

static llvm::Error checkOptional(llvm::StringRef Name,
                                 llvm::ArrayRef<Stage> Stages) {
  std::vector<llvm::StringRef> Optional;
  for (const Stage &Each : Stages)
    if (Each.Optional)
      Optional.emplace_back(Each.Name);
  if (llvm::is_contained(Optional, Name))
    return llvm::Error::success();
  return createStringError("cannot disable '" + Name +
                           "'; the optional passes are " +
                           llvm::join(Optional, ", "));
}

static llvm::Expected<std::string> findStart(const Request &Given,
                                             llvm::ArrayRef<Stage> Stages) {
  std::string From = Given.From.empty() ? guessStage(Given.Model) : Given.From;
  if (From.empty())
    return createStringError("name the last pass that '" + Given.Model +
                             "' has been through with --from");
  if (!Given.Definitions.empty() || Given.FindNan)
    return createStringError("-D and --find-nan need the model file");
  if (From == LastStage)
    return createStringError("assembly cannot be built; edit an earlier stage");
  if (llvm::Error Unknown = checkKnown(From, Stages))
    return Unknown;
  return From;
}

static llvm::Expected<TargetRef> chooseTarget(const Request &Given) {
  if (Given.Card.empty())
    return parseTarget(Given.Target.empty() ? "cpu" : Given.Target, Given.Cpu);
  llvm::Expected<Card> On = findCard(Given.Card);
  if (!On)
    return On.takeError();
  llvm::Expected<TargetRef> Named = parseTarget(
      Given.Target.empty() ? llvm::StringRef(TargetOfCards) : Given.Target,
      Given.Cpu);
  return Named ? (*Named)->settle(*On) : std::move(Named);
}

llvm::Expected<CompileOptions> chooseOptions(const CLI::App &Command,
                                             const Request &Given) {
  CompileOptions Options;
  if (llvm::Error Unknown = chooseTarget(Given).moveInto(Options.For))
    return Unknown;
  std::vector<Stage> All = listStages(Options);
  for (const std::string &Name : Given.Disabled)
    if (llvm::Error Required = checkOptional(Name, All))
      return Required;
  Options.Disabled = Given.Disabled;
  Options.Probes = Given.FindNan;
  if (Given.isStage())
    if (llvm::Error Wrong = findStart(Given, All).moveInto(Options.From))
      return Wrong;

  std::vector<Stage> Left = listStages(Options);
  // After that, the routines that the figures are counted on are gone.
  const std::string LastMeasured = "count-work";
  if ((Command.get_name() == "explain" || Command.get_name() == "report") &&
      std::ranges::count(Left, LastMeasured, &Stage::Name) == 0)
    return createStringError("'" + Command.get_name() +
                             "' takes a stage up to '" + LastMeasured + "'");
  const std::string &Shown = Given.Diff.empty() ? Given.After : Given.Diff;
  if (Shown.empty())
    return Options;
  if (llvm::Error Unknown = checkKnown(Shown, All))
    return Unknown;
  if (std::ranges::count(Left, Shown, &Stage::Name) == 0)
    return createStringError("'" + Shown +
                             "' does not run: it is disabled, or the program "
                             "is past it");
  if (Given.Diff == Left.front().Name || Given.Diff == LastStage)
    return createStringError("--diff takes a pass; --after prints '" + Shown +
                             "'");
  return Options;
}

} // namespace ingot
