#include "tools/ingot/New.h"

#include "runtime/support/Error.h"
#include "runtime/support/File.h"
#include "tools/ingot/Help.h"
#include "tools/ingot/Samples.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <CLI/CLI.hpp>

namespace fs = std::filesystem;

namespace ingot {

static const std::map<std::string, void (*)(const fs::path &)> SampleWriters{
    {"table", writeSampleTable},
    {"images", writeSampleImages},
    {"text", writeSampleText}};

/// The files of models/starters.
static const std::map<std::string_view, std::string_view> Starters{
#include "tools/ingot/Starters.inc"
};

NewCommand::NewCommand(CLI::App &Tool)
    : Command(*Tool.add_subcommand(
          "new", "Start a project: a model file, and sample data to train")) {
  Command.add_option("NAME", Name, "The folder to create")
      ->required()
      ->type_name("");
  Command.add_option("--data", Kind, "The kind of data (default: table)")
      ->type_name("table|images|text")
      ->check(CLI::IsMember(&SampleWriters).description(""));
  Command.footer(formatExamples({"new churn", "new birds --data images"}));
}

bool NewCommand::wasGiven() const { return Command.parsed(); }

void NewCommand::run() const {
  fs::path Folder = fs::path(Name).lexically_normal();
  if (!Folder.has_filename())
    Folder = Folder.parent_path();
  std::error_code Failed;
  if (!fs::create_directory(Folder, Failed))
    throw runtime::Error("cannot create '{}': {}", Name,
                         Failed ? Failed.message()
                                : "it exists; choose a new name");
  llvm::scope_exit Undo([&] { fs::remove_all(Folder, Failed); });
  std::string Model = Folder.filename().string() + ".ingot";
  runtime::updateFile(Folder / Model, Starters.at(Kind + ".ingot"));
  SampleWriters.at(Kind)(Folder);
  Undo.release();

  llvm::outs() << "wrote a model and made-up data. To train it:\n  cd ";
  llvm::sys::printArg(llvm::outs(), Folder.string(), /*Quote=*/false);
  llvm::outs() << "\n  ingot train ";
  llvm::sys::printArg(llvm::outs(), Model, /*Quote=*/false);
  llvm::outs() << "\n";
}

} // namespace ingot
