/// \file
/// The commands of `ingot` that take a model, and their flags.

#ifndef INGOT_TOOLS_INGOT_REQUEST_H
#define INGOT_TOOLS_INGOT_REQUEST_H

#include "compiler/budget/Links.h"
#include "compiler/inspect/ir/Focus.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
} // namespace CLI

namespace ingot {

struct Request {
  std::string Model, Target, Cpu, Output, From;
  std::vector<std::string> Definitions, Disabled;
  bool FindNan = false, Strip = false;

  std::string Card;
  LinkSpeeds Speeds;
  bool Json = false, Remarks = false;

  std::string After, Diff, Dump;
  FocusFlags Part;
  bool List = false, Locations = false, Timings = false;

  /// Whether the model is a dumped stage, and no model file.
  bool isStage() const { return Model.ends_with(".mlir") || !From.empty(); }
};

/// Adds the commands to \p Tool, which fills \p Given in as it parses.
void addModelCommands(CLI::App &Tool, Request &Given);

/// An error is one of usage.
llvm::Expected<CompileOptions> chooseOptions(const CLI::App &Command,
                                             const Request &Given);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_REQUEST_H
