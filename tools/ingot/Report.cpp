#include "tools/ingot/Report.h"

#include "compiler/driver/Output.h"
#include "compiler/inspect/report/Curves.h"
#include "compiler/inspect/report/Json.h"
#include "compiler/inspect/report/Model.h"
#include "compiler/inspect/report/Page.h"
#include "compiler/support/Wording.h"
#include "frontend/Redaction.h"
#include "runtime/trainer/checkpoint/RunFolder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace ingot {

/// \p Shown is the model's source, fit to be seen.
static Error addModel(json::Object &Facts, const Prepared &Model,
                      const frontend::Snapshot &Shown) {
  json::Array Files, Definitions;
  for (const auto &[Name, Text] : Shown.Files)
    if (!Text.empty())
      Files.insert(Name == Shown.Path ? Files.begin() : Files.end(),
                   json::Object{{"name", Name}, {"text", Text}});
  for (const frontend::Definition &Each : Shown.Definitions)
    Definitions.push_back(Each.str());
  Expected<json::Object> Described =
      report::describeModel(Model.Module, Model.Options, Model.Budget);
  if (!Described)
    return Described.takeError();
  (*Described)["files"] = std::move(Files);
  (*Described)["definitions"] = std::move(Definitions);
  (*Described)["disabled"] = Model.Options.Disabled;
  Facts["model"] = std::move(*Described);
  return Error::success();
}

static Error checkSpared(StringRef Output, const std::string &Input) {
  if (!sys::fs::equivalent(Input, Output))
    return Error::success();
  return createStringError("the report would replace '" + Input + "'");
}

static Error writePage(json::Object Facts, StringRef Output) {
  return writeOutput(Output, [&](raw_ostream &Out) {
    report::printPage(std::move(Facts), Out);
  });
}

Error reportModel(const Prepared &Model, StringRef Output) {
  for (const std::string &Name : make_first_range(Model.Source.Files))
    if (Error Clash = checkSpared(Output, Name))
      return Clash;
  json::Object Facts;
  if (Error Failure =
          addModel(Facts, Model,
                   Model.Source.Files.empty() ? Model.Source
                                              : frontend::redact(Model.Source)))
    return Failure;
  return writePage(std::move(Facts), Output);
}

/// Reads rather than maps, since a run that resumes cuts its log.
static Error withText(const std::string &Path,
                      function_ref<Error(StringRef)> Use) {
  auto Buffer = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/true,
                                      /*IsVolatile=*/true);
  return Buffer ? Use((*Buffer)->getBuffer())
                : errorCodeToError(Buffer.getError());
}

static Error addOrigin(json::Object &Facts, mlir::MLIRContext &Context,
                       StringRef Text) {
  if (Text.empty())
    return createStringError("the run was not built from a model file");
  Expected<Origin> Found = restoreOrigin(Context, Text);
  if (!Found)
    return Found.takeError();
  return addModel(
      Facts, {*Found->Module, Found->Source, Found->Budget, Found->Options},
      Found->Source);
}

static Error addProfile(json::Object &Facts, StringRef Text) {
  Expected<json::Value> Profile = report::parseJson(Text);
  if (!Profile)
    return Profile.takeError();
  if (!Profile->getAsObject())
    return createStringError("it is not a JSON object");
  Facts["profile"] = std::move(*Profile);
  return Error::success();
}

Error reportRun(mlir::MLIRContext &Context, StringRef Folder,
                StringRef Output) {
  runtime::RunFolder Run(Folder.str());
  if (!sys::fs::exists(Run.metrics().string()))
    return createStringError("'" + Folder + "' holds no run: it has no " +
                             Run.metrics().filename().string());
  for (const std::filesystem::path &Own : Run.ownFiles())
    if (Error Clash = checkSpared(Output, Own))
      return Clash;

  json::Object Facts{{"run", toText(Folder)}};
  json::Array Warnings;
  auto Add = [&](StringRef Part, const std::string &Path,
                 function_ref<Error(StringRef)> Use) {
    Error Failure = withText(Path, Use);
    if (!Failure)
      return;
    std::string Warning = ("the report lacks the " + Part + ", from '" + Path +
                           "': " + toString(std::move(Failure)))
                              .str();
    errs() << "warning: " << Warning << "\n";
    Warnings.push_back(toText(Warning));
  };
  Add("curves", Run.metrics(), [&](StringRef Text) {
    Facts["curves"] = report::describeCurves(Text);
    return Error::success();
  });
  if (sys::fs::exists(Run.profile().string()))
    Add("profile", Run.profile(),
        [&](StringRef Text) { return addProfile(Facts, Text); });
  Add("model", Run.origin(),
      [&](StringRef Text) { return addOrigin(Facts, Context, Text); });
  Facts["warnings"] = std::move(Warnings);
  return writePage(std::move(Facts), Output);
}

} // namespace ingot
