#include "tools/ingot/New.h"

#include "compiler/driver/Link.h"
#include "runtime/abi/Credentials.h"
#include "runtime/io/tables/DuckDb.h"
#include "runtime/support/Error.h"
#include "runtime/support/File.h"
#include "tools/ingot/Help.h"
#include "tools/ingot/Samples.h"
#include "tools/ingot/TableStarter.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <CLI/CLI.hpp>

#include <fcntl.h>
#include <unistd.h>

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
          "new",
          "Start a project: a model for your table, or with sample data")) {
  Command.add_option("NAME", Name, "The folder to create")
      ->required()
      ->type_name("");
  CLI::Option *Data =
      Command
          .add_option("--data", Kind,
                      "The kind of sample data (default: table)")
          ->type_name("table|images|text")
          ->check(CLI::IsMember(&SampleWriters).description(""));
  CLI::Option *From =
      Command
          .add_option("--from", Table, "Your table, in CSV, JSON or Parquet")
          ->type_name("FILE")
          ->excludes(Data);
  From->needs(Command.add_option("--predict", Target, "The column to predict")
                  ->type_name("COLUMN")
                  ->needs(From));
  auto AddArgument = [&]<typename T>(const char *Flag, const char *Type,
                                     const T &, auto Store) {
    return Command
        .add_option_function<T>(Flag, Store,
                                "The reader's argument of this name")
        ->type_name(Type)
        ->needs(From);
  };
  AddArgument("--encoding", "NAME", std::string(),
              [this](const std::string &Text) { Layout.set_encoding(Text); });
  AddArgument("--header", "NAME,...", std::vector<std::string>(),
              [this](const auto &Names) {
                Layout.mutable_header()->Assign(Names.begin(), Names.end());
              })
      ->delimiter(',')
      ->allow_extra_args(false);
  AddArgument("--skip", "N", uint32_t(),
              [this](uint32_t Rows) { Layout.set_skip(Rows); });
  AddArgument("--footer", "N", uint32_t(),
              [this](uint32_t Rows) { Layout.set_footer(Rows); });
  Command.footer(
      formatExamples({"new churn --from customers.csv --predict left",
                      "new birds --data images"}));
}

bool NewCommand::wasGiven() const { return Command.parsed(); }

/// This process has the system's C++ library, which may be too old for DuckDB.
/// So it starts again with DuckDB's.
static void prepareForParquet(char **Arguments) {
  constexpr const char *Restarted = "INGOT_RESTARTED";
  std::optional<std::string> Library =
      runtime::locateDuckDb(findParquetFolder());
  if (!Library || std::getenv(Restarted))
    return;
  // The variable's items end at a space.
  runtime::File Open(*Library, O_RDONLY);
  const char *Others = std::getenv("LD_PRELOAD");
  std::string Preloaded = fmt::format(
      "{} /proc/self/fd/{}", Others ? Others : "", ::dup(Open.descriptor()));
  ::setenv("LD_PRELOAD", Preloaded.c_str(), 1);
  ::setenv(Restarted, "1", 1);
  ::execv(getCompilerPath().c_str(), Arguments);
}

void NewCommand::run(char **Arguments) const {
  if (!Table.empty())
    prepareForParquet(Arguments);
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
  if (Command.count("--from") == 0) {
    runtime::updateFile(Folder / Model, Starters.at(Kind + ".ingot"));
    SampleWriters.at(Kind)(Folder);
    llvm::outs() << "wrote a model and made-up data.";
  } else {
    TableProfile Profile = profileTable(Table, Target, Layout);
    // The model finds it from any folder, and holds no credentials.
    abi::UrlParts Url(Table);
    std::string Path =
        Url.Scheme.empty() ? fs::absolute(Table).string() : Url.shown();
    runtime::updateFile(Folder / Model,
                        writeTableStarter(Profile, Path, Layout));
    llvm::outs() << describeStarter(Profile) << "wrote a model.";
  }
  Undo.release();

  llvm::outs() << " To train it:\n  cd ";
  llvm::sys::printArg(llvm::outs(), Folder.string(), /*Quote=*/false);
  llvm::outs() << "\n  ingot train ";
  llvm::sys::printArg(llvm::outs(), Model, /*Quote=*/false);
  llvm::outs() << "\n";
}

} // namespace ingot
