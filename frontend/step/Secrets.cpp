#include "frontend/step/Secrets.h"

#include "dialects/exec/Ops.h"
#include "frontend/syntax/Diagnostics.h"
#include "runtime/abi/Credentials.h"

#include <map>

using namespace mlir;

namespace ingot::frontend {

static void check(Operation *Declaration, StringRef Text) {
  abi::UrlParts Url(Text);
  if (!Url.holdsCredentials())
    return;
  auto Place = Declaration->getLoc()->findInstanceOf<FileLineColLoc>();
  fail({},
       "the URL '{0}' on line {1} of '{2}' has credentials, which the "
       "executable would keep; take them from an option whose default is \"\", "
       "and give it with --set",
       Url.shown(), Place.getLine(), Place.getFilename().getValue());
}

void refuseCredentials(ModuleOp Module) {
  std::map<StringRef, StringRef> Defaults;
  for (exec::OptionOp Option : Module.getOps<exec::OptionOp>())
    if (auto Text = dyn_cast<StringAttr>(Option.getDefaultValue()))
      check(Option, Defaults[Option.getName()] = Text.getValue());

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
