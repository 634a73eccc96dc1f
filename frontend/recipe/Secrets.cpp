#include "frontend/recipe/Secrets.h"

#include "dialects/exec/Ops.h"
#include "frontend/syntax/Diagnostics.h"
#include "runtime/abi/Credentials.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;

namespace ingot::frontend {

/// Stands in a path for an option whose default is empty.
static constexpr char Unset = '\1';

/// Stars are what a run's copy of the source has in place of a secret.
static bool isBlank(StringRef Text) {
  return llvm::all_of(Text, [](char Letter) {
    return Letter == Unset || StringRef(":@?&=#*").contains(Letter);
  });
}

/// The name of a parameter is no secret, if an option is to give its value.
static bool hasValues(StringRef Query) {
  return llvm::any_of(llvm::split(Query, '&'), [](StringRef Pair) {
    StringRef Value = Pair.split('=').second;
    return !isBlank(Pair) && !(isBlank(Value) && Value.contains(Unset));
  });
}

static void check(Operation *Declaration, StringRef Text) {
  abi::UrlParts Url(Text);
  StringRef Query = Url.Query;
  // The scheme may come with the option, when the model runs.
  if (Url.Scheme.empty() && Text.starts_with(Unset))
    Query = Text.substr(abi::findParameter(Text));
  bool HasUser = !isBlank(Url.User);
  if (!HasUser && !hasValues(Query))
    return;
  auto Place = Declaration->getLoc()->findInstanceOf<FileLineColLoc>();
  if (abi::lowered(Url.Scheme) == "s3://")
    fail({}, "the URL on line {0} of '{1}' {2}", Place.getLine(),
         Place.getFilename().getValue(), abi::BucketTakesNoCredentials);
  fail({},
       "the URL on line {0} of '{1}' has {2}, which may be a secret that the "
       "executable would keep\n  declare option token = \"\", write {{token} "
       "in its place, and run with INGOT_SET_token=VALUE in the environment",
       Place.getLine(), Place.getFilename().getValue(),
       HasUser ? "a user" : "a query");
}

void refuseCredentials(ModuleOp Module) {
  std::map<StringRef, std::string> Defaults;
  for (exec::OptionOp Option : Module.getOps<exec::OptionOp>()) {
    auto Text = dyn_cast<StringAttr>(Option.getDefaultValue());
    if (!Text)
      continue;
    // In a path, another option may follow it.
    std::string Open = Text.str() + Unset;
    check(Option, Open);
    Defaults[Option.getName()] = Text.empty() ? Open : Text.str();
  }

  for (exec::ReaderOp Reader : Module.getOps<exec::ReaderOp>()) {
    std::string Path;
    for (StringRef Rest = Reader.getPath(); !Rest.empty();) {
      if (Rest.consume_front("{{")) {
        Path += '{';
      } else if (Rest.consume_front("{")) {
        auto [Name, After] = Rest.split('}');
        Path += Defaults[Name];
        Rest = After;
      } else {
        Path += Rest.front();
        Rest = Rest.drop_front();
      }
    }
    check(Reader, Path);
  }
}

} // namespace ingot::frontend
