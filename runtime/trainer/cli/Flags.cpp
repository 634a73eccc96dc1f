#include "runtime/trainer/cli/Flags.h"

#include "runtime/abi/Version.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/options/Options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <strings.h>
#include <unistd.h>

namespace ingot::runtime {

static constexpr uint64_t MostThreads = 1024;

/// CLI11's own conversion would take "-1" and read "010" as octal.
template <typename Target>
static void addCount(CLI::App &Command, const std::string &Flag, Target &Value,
                     uint64_t Least, uint64_t Most, const std::string &Help) {
  auto Store = [=, &Value](const std::string &Text) {
    std::optional<uint64_t> Count = parseNumber<uint64_t>(Text);
    if (!Count || *Count < Least || *Count > Most)
      throw UsageError("{} takes a whole number from {} to {}, not '{}'", Flag,
                       Least, Most, Text);
    uint64_t Checked = *Count;
    Value = Checked;
  };
  Command.add_option_function<std::string>(Flag, Store, Help)->type_name("N");
}

static void addRepeatable(CLI::App &Command, const std::string &Flag,
                          std::vector<std::string> &Values,
                          const std::string &Name, const std::string &Help) {
  Command.add_option(Flag, Values, Help + " (repeatable)")
      ->type_name(Name)
      ->allow_extra_args(false)
      ->take_all();
}

static void addTimeout(CLI::App &Command, Request &Asked) {
  auto Store = [&Asked](const std::string &Text) {
    double Seconds = parseNumber<double>(Text).value_or(0);
    if (!(Seconds >= 0.1 && Seconds <= 1e8))
      throw UsageError("--timeout takes from 0.1 to 1e8 seconds, not '{}'",
                       Text);
    Asked.Timeout = std::chrono::duration<double>(Seconds);
  };
  Command
      .add_option_function<std::string>(
          "--timeout", Store,
          fmt::format("Fail when a replica is silent or a collective\nstuck "
                      "for this long (default: {})",
                      DefaultTimeout.count()))
      ->type_name("SECONDS");
}

static void addCommonFlags(CLI::App &Command, Request &Asked) {
  addRepeatable(Command, "--set", Asked.Model.Assignments, "NAME=VALUE",
                "Set an option of the model, as INGOT_SET_NAME=VALUE\nin the "
                "environment does");
  addRepeatable(Command, "--weights", Asked.Model.Loading.Weights,
                "[PREFIX=]FILE",
                "Load a safetensors file, index or folder;\nlater ones win");
  addRepeatable(Command, "--fresh", Asked.Model.Loading.Fresh, "GLOB",
                "Initialize these tensors, not load them");
  addRepeatable(Command, "--unused", Asked.Model.Loading.Unused, "GLOB",
                "Let the weights have these tensors, which the\nmodel lacks");
  addCount(Command, "--seed", Asked.Model.Forward.Seed, 0, UINT64_MAX,
           "Seed of all that is random (default: the run's, or 0)");
  addCount(Command, "--threads", Asked.Threads, 1, MostThreads,
           "Threads to use on a CPU (default: all usable cores)");
  addTimeout(Command, Asked);
}

/// For the commands that use weights as they are.
static void addForwardFlags(CLI::App &Command, ForwardFlags &Forward) {
  auto Store = [&Forward](const std::string &Text) {
    std::vector<std::string_view> Parts = split(Text, '/');
    Forward.Step = parseNumber<uint64_t>(Parts.front());
    if (Parts.size() > 1)
      Forward.Steps = parseNumber<uint64_t>(Parts.back()).value_or(0);
    if (!Forward.Step || Parts.size() > 2 || Forward.Steps == 0U ||
        std::max(Forward.Step, Forward.Steps) > uint64_t{INT64_MAX})
      throw UsageError(
          "--step takes a whole number, or two as in 300/1000, not '{}'", Text);
  };
  Command
      .add_option_function<std::string>("--step", Store,
                                        "What the model reads as `step`, and "
                                        "as `steps`\n(default: the weights')")
      ->type_name("N[/STEPS]");
  Command.add_flag("--model-changed", Forward.ModelChanged,
                   "Use weights that another model has trained");
}

static void addTrainFlags(CLI::App &Command, TrainSettings &Train) {
  Command
      .add_option("--out", Train.Out,
                  fmt::format("The run's folder (default: {})", Train.Out))
      ->type_name("DIR");
  Command.add_flag("--overwrite", Train.Overwrite,
                   "Replace the run in that folder");
  Command.add_flag("--resume", Train.Resume,
                   "Continue from its checkpoint, if it has one");
  Command
      .add_option_function<std::string>(
          "--resume-from",
          [&Train](const std::string &Text) { Train.ResumeFrom = Text; },
          "Continue from any checkpoint in a new folder,\nand leave its run as "
          "it is")
      ->type_name("CHECKPOINT");
  Command.add_flag("--data-changed", Train.DataChanged,
                   "Resume on training data that is meant to differ");
  Command.add_flag("--find-nan", Train.FindNan,
                   "Replay the step that failed there, and name the\nop at "
                   "fault; needs a build with --find-nan");
  Command.add_flag("--profile", Train.Profile,
                   "Say where the steps' time goes, and write\nprofile.json "
                   "and trace.json there");
  addCount(Command, "--steps", Train.Steps, 1, INT64_MAX,
           "Change the run's length, and so its schedule");
  addCount(Command, "--stop-after", Train.StopAfter, 0, INT64_MAX,
           "Save and stop after step N of the run");
  addCount(Command, "--validate-every", Train.ValidateEvery, 0, INT64_MAX,
           "Steps between validations (default: a tenth of the\nrun, or more "
           "if it is short; 0: only at the end)");
  addCount(Command, "--patience", Train.Patience, 0, INT64_MAX,
           "End after N validations with no new best\n(default: 0, never)");
  addCount(Command, "--save-every", Train.SaveEvery, 0, INT64_MAX,
           "Steps between checkpoints (default: a tenth of\nthe run; 0: only "
           "at the end)");
  Command
      .add_option_function<std::string>(
          "--save-minutes",
          [&Train](const std::string &Text) {
            double Minutes = parseNumber<double>(Text).value_or(-1);
            if (!(Minutes >= 0 && Minutes <= 1e8))
              throw UsageError(
                  "--save-minutes takes a number from 0 to 1e8, not '{}'",
                  Text);
            Train.SaveMinutes = Minutes;
          },
          "Also save before the newest checkpoint is this old\n(default: 30; "
          "0: never)")
      ->type_name("N");
  addCount(Command, "--keep", Train.Keep, 1, INT64_MAX,
           "Checkpoints to keep, besides the best (default: 3)");
  Command
      .add_option_function<std::string>(
          "--best", [&Train](const std::string &Text) { Train.Best = Text; },
          "What best.safetensors is best at: loss (default),\na metric, "
          "min:METRIC or max:METRIC")
      ->type_name("METRIC");
}

static void addPredictFlags(CLI::App &Command, PredictSettings &Predict) {
  addRepeatable(Command, "--input", Predict.Inputs, "NAME=FILE",
                "The rows of an input; with no NAME, of all\nother inputs");
  Command
      .add_option("--output", Predict.Output,
                  "Which output, if the model has several")
      ->type_name("NAME");
  Command.add_option("-o", Predict.Path, "The .npy or .csv file to write")
      ->type_name("FILE");
}

static void addGenerateFlags(CLI::App &Command, GenerateSettings &Generate) {
  auto AddText = [&](const char *Flag, const char *Name, const char *Help,
                     const std::function<void(const std::string &)> &Store) {
    Command.add_option_function<std::string>(Flag, Store, Help)
        ->type_name(Name);
  };
  AddText("--prompt", "TEXT", "The text to continue",
          [&Generate](const std::string &Text) { Generate.Prompt = Text; });
  AddText("--ids", "FILE.npy", "The token ids to continue, or rows of them",
          [&Generate](const std::string &Text) { Generate.Ids = Text; });
  addCount(Command, "--count", Generate.Count, 0, INT64_MAX,
           "Characters or ids to add (default: 200)");
  AddText("--temperature", "T",
          "Divides the logits; 0 takes the likeliest\n(default: 1)",
          [&Generate](const std::string &Text) {
            Generate.Temperature = parseNumber<double>(Text).value_or(-1);
            if (!(Generate.Temperature >= 0 && Generate.Temperature <= 1e6))
              throw UsageError(
                  "--temperature takes a number from 0 to 1e6, not '{}'", Text);
          });
  addCount(Command, "--top-k", Generate.TopK, 0, INT64_MAX,
           "Draw from only the N likeliest (default: 0, all)");
  Command
      .add_option("--output", Generate.Output, "The output that is the logits")
      ->type_name("NAME");
}

static std::string listOptions(const abi::Program &Program) {
  std::string Text;
  Options Defaults(Program, {});
  for (const auto &[Option, Value] : Defaults.values())
    Text += fmt::format("  {}={}\n", Option, Value);
  return Text.empty() ? "" : "The model's options, for --set:\n" + Text + "\n";
}

/// Ends the help of \p App with every example, and each command's with its own.
static void addFooters(CLI::App &App, const abi::Program &Program) {
  constexpr std::array Examples{
      "train --out runs/first",
      "train --out runs/first --resume",
      "eval --weights runs/first/best.safetensors",
      "predict --weights runs/first --input new.csv -o results.csv",
      "generate --weights runs/first --prompt 'Once upon'",
      "topo --measure"};
  auto SetFooter = [&](CLI::App &Command, const std::string &Prefix) {
    std::string Text = listOptions(Program) + "Examples:";
    for (std::string_view Example : Examples)
      if (Example.starts_with(Prefix))
        Text += fmt::format("\n  {} {}", App.get_name(), Example);
    Command.footer(Text);
  };
  SetFooter(App, "");
  for (CLI::App *Command : App.get_subcommands(nullptr))
    SetFooter(*Command, Command->get_name());
}

/// Throws for the first argument that \p Command did not understand.
static void refuseExtras(const CLI::App &Command) {
  std::vector<std::string> Extras = Command.remaining();
  if (Extras.empty())
    return;
  const std::string &Extra = Extras.front();
  if (!Command.get_parent()) {
    std::vector<std::string> Commands = {"train", "eval", "predict", "generate",
                                         "topo"};
    throw UsageError("unknown command '{}' (train, eval, predict, generate or "
                     "topo comes first){}",
                     Extra, suggest(Extra, Commands));
  }
  if (!Extra.starts_with('-'))
    throw UsageError(
        "unexpected argument '{}'{}", Extra,
        Extra.ends_with(".ckpt") ? "; --resume-from takes a checkpoint" : "");
  std::vector<std::string> Flags;
  for (const CLI::Option *Option : Command.get_options())
    Flags.push_back(Option->get_name());
  std::string Flag = Extra.substr(0, Extra.find('='));
  throw UsageError("unknown flag '{}' for {}{}", Flag, Command.get_name(),
                   suggest(Flag, Flags));
}

/// As for `--set`. A variable's name may be in capitals.
static std::vector<std::string> findAssignments(const abi::Program &Program) {
  constexpr std::string_view Prefix = "INGOT_SET_";
  std::vector<std::string> Found;
  for (char **Next = environ; *Next; ++Next) {
    std::string_view Variable = *Next;
    if (!Variable.starts_with(Prefix))
      continue;
    Variable.remove_prefix(Prefix.size());
    std::string Name(Variable.substr(0, Variable.find('=')));
    std::vector<std::string> Names, Like;
    for (const abi::Option &Option : Program.options())
      if (::strcasecmp(Names.emplace_back(Option.name()).c_str(),
                       Name.c_str()) == 0)
        Like.push_back(Option.name());
    if (std::ranges::count(Like, Name) == 0 && Like.size() != 1)
      throw UsageError(
          "{}{} in the environment names {} option of the model (it has: {})",
          Prefix, Name, Like.empty() ? "no" : "more than one",
          Names.empty() ? "none" : fmt::to_string(fmt::join(Names, ", ")));
    Found.push_back((Like.size() == 1 ? Like.front() : Name)
                        .append(Variable.substr(Name.size())));
  }
  std::ranges::sort(Found);
  return Found;
}

Request parseFlags(const abi::Program &Program,
                   std::span<const char *const> Arguments) {
  Request Asked;
  Asked.Train.Out = "runs/" + Program.name();
  std::string Name = Program.name();
  CLI::App App(fmt::format("The model '{}', compiled by Ingot.", Name), Name);
  App.allow_extras()->require_subcommand(0, 1);
  App.set_version_flag(
      "--version",
      fmt::format("{}, compiled by ingot {}\n", Name, abi::Release),
      "Print the compiler's version and exit");
  // As with most tools, a flag that is given again overrides itself.
  App.option_defaults()->take_last();
  CLI::App *Train = App.add_subcommand("train", "Train the model");
  CLI::App *Eval = App.add_subcommand(
      "eval", "Score the validation data, and print a line of JSON");
  CLI::App *Predict = App.add_subcommand(
      "predict", "Write an output of the model for each row of new data");
  CLI::App *Generate =
      App.add_subcommand("generate", "Continue a text with a language model");
  CLI::App *Topo = App.add_subcommand(
      "topo", "Describe this host's processors, GPUs and links");
  Topo->add_flag("--measure", Asked.Measure,
                 "Also time all-reduce among the replicas");
  addTimeout(*Topo, Asked);
  addTrainFlags(*Train, Asked.Train);
  addPredictFlags(*Predict, Asked.Predict);
  addGenerateFlags(*Generate, Asked.Generate);
  for (CLI::App *Command : {Train, Eval, Predict, Generate})
    addCommonFlags(*Command, Asked);
  for (CLI::App *Command : {Eval, Predict, Generate})
    addForwardFlags(*Command, Asked.Model.Forward);
  for (CLI::App *Command : {Train, Eval})
    Command->add_flag("--new-data", Asked.Model.NewData,
                      "Say that the weights have seen no held-out sample");
  addFooters(App, Program);

  try {
    App.parse(static_cast<int>(Arguments.size()), Arguments.data());
  } catch (const CLI::CallForHelp &) {
    bool OfCommand = !App.get_subcommands().empty();
    Asked.HelpText = OfCommand ? App.get_subcommands().front()->help(Name)
                               : App.help("", CLI::AppFormatMode::All);
    return Asked;
  } catch (const CLI::CallForVersion &Version) {
    Asked.HelpText = Version.what();
    return Asked;
  } catch (const CLI::ParseError &Failure) {
    throw UsageError("{}", Failure.what());
  }
  for (const CLI::App *Command : {&App, Train, Eval, Predict, Generate, Topo})
    refuseExtras(*Command);
  if (App.get_subcommands().empty())
    throw UsageError("give a command: train, eval, predict, generate or topo; "
                     "--help describes them");
  if (Asked.Train.DataChanged && !Asked.Train.Resume &&
      !Asked.Train.ResumeFrom && !Asked.Train.FindNan)
    throw UsageError("--data-changed needs --resume or --resume-from");
  if (Asked.Train.Resume && Asked.Train.Overwrite)
    throw UsageError("--resume and --overwrite exclude each other");
  if (Asked.Train.Profile && Asked.Train.FindNan)
    throw UsageError("--profile and --find-nan exclude each other");
  if (Asked.Train.Out.empty())
    throw UsageError("--out takes a folder, not an empty string");
  Asked.Command = Train->parsed()      ? Request::Kind::Train
                  : Eval->parsed()     ? Request::Kind::Eval
                  : Predict->parsed()  ? Request::Kind::Predict
                  : Generate->parsed() ? Request::Kind::Generate
                                       : Request::Kind::Topo;
  // A flag comes later, and so wins.
  if (Asked.Command != Request::Kind::Topo) {
    std::vector<std::string> Set = findAssignments(Program);
    Asked.Model.Assignments.insert(Asked.Model.Assignments.begin(), Set.begin(),
                                   Set.end());
  }
  return Asked;
}

std::string describeSharedFlags(const abi::Program &Program,
                                const Request &Asked) {
  std::string Text = Asked.Command == Request::Kind::Train  ? "train"
                     : Asked.Command == Request::Kind::Eval ? "eval"
                                                            : "topo";
  auto Add = [&](const char *Flag, const auto &Value) {
    if (Value)
      Text += fmt::format(" {} {}", Flag, *Value);
  };
  const TrainSettings &Train = Asked.Train;
  Text += Train.Resume ? " --resume" : "";
  Text += Train.DataChanged ? " --data-changed" : "";
  Text += Asked.Model.NewData ? " --new-data" : "";
  Text += Train.FindNan ? " --find-nan" : "";
  Text += Train.Profile ? " --profile" : "";
  Add("--steps", Train.Steps);
  Add("--stop-after", Train.StopAfter);
  Add("--seed", Asked.Model.Forward.Seed);
  Add("--step", Asked.Model.Forward.Step);
  Add("/", Asked.Model.Forward.Steps);
  Add("--patience", Train.Patience);
  Add("--validate-every", Train.ValidateEvery);
  Add("--save-every", Train.SaveEvery);
  Add("--best", Train.Best);
  Add("--timeout", std::optional(Asked.Timeout.count()));
  for (const std::string &Assignment : Asked.Model.Assignments)
    for (const abi::Option &Option : Program.options())
      if (Option.has_number() && Assignment.starts_with(Option.name() + "="))
        Text += " --set " + Assignment;
  return Text;
}

} // namespace ingot::runtime
