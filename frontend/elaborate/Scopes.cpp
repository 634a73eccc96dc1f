#include "frontend/elaborate/Scopes.h"

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Limits.h"

using namespace mlir;

namespace ingot::frontend {

void checkPath(StringRef Path, Span Where) {
  if (Path.size() > limits::PathBytes)
    fail(Where, "a path may hold at most {0} bytes", limits::PathBytes);
}

Location locateInLayer(StringRef Path, Location Place) {
  if (Path.empty())
    return Place;
  return NameLoc::get(StringAttr::get(Place.getContext(), Path), Place);
}

static void extend(std::string &Path, StringRef Name) {
  if (!Path.empty() && !Name.empty())
    Path += '.';
  Path += Name;
}

void Scopes::enterNamed(std::string Name, bool Reuse) {
  Reuse |= reuses();
  Scope &New = Open.emplace_back();
  New.Name = std::move(Name);
  New.Reuse = Reuse;
}

void Scopes::enterUnnamed(StringRef Callee, Site Call) {
  enterNamed("", false);
  Scope &New = Open.back();
  New.Callee = Callee;
  New.Call = Call;
  New.Before = Graph.empty() ? nullptr : &Graph.back();
}

std::string Scopes::join(size_t Count, StringRef Name) const {
  std::string Path;
  for (const Scope &Each : ArrayRef(Open).take_front(Count))
    extend(Path, Each.Name);
  extend(Path, Name);
  return Path;
}

void Scopes::relocate(size_t Level) {
  const Scope &Named = Open[Level];
  size_t OuterLength = join(Level, "").size();
  std::string Prefix = join(Level, Named.Name);
  auto First =
      Named.Before ? std::next(Named.Before->getIterator()) : Graph.begin();
  auto Move = [&](Operation *Op) {
    std::string Path = Prefix;
    Location Place = Op->getLoc();
    if (auto Layer = dyn_cast<NameLoc>(Place)) {
      extend(Path, Layer.getName().strref().substr(OuterLength).ltrim('.'));
      Place = Layer.getChildLoc();
    }
    Op->setLoc(locateInLayer(Path, Place));
  };
  for (Operation &Op : llvm::make_range(First, Graph.end()))
    Op.walk(Move);
}

void Scopes::nameAll(Span Where) {
  Scope *Outer = &Open.front();
  for (auto [Level, Each] : llvm::enumerate(Open)) {
    if (!Each.Callee.empty()) {
      unsigned &Next = Outer->NextNumbers[Each.Callee];
      unsigned Number =
          Known.LayerNumbers.try_emplace(Each.Call, Next).first->second;
      Next = Number + 1;
      Each.Name = (Each.Callee + "_" + Twine(Number)).str();
      Each.Callee = {};
      checkPath(qualify(), Where);
      relocate(Level);
    }
    if (!Each.Name.empty())
      Outer = &Each;
  }
}

} // namespace ingot::frontend
