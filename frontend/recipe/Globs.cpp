#include "frontend/recipe/Globs.h"

#include "frontend/syntax/Limits.h"
#include "runtime/abi/Globs.h"

using namespace mlir;

namespace ingot::frontend {
static bool isParameter(const Persistent &Tensor) {
  return Tensor.Role == nn::Role::Parameter || Tensor.Role == nn::Role::Frozen;
}

void checkMatches(const Argument &Given, const Registry &Known, bool OrState) {
  const std::string &Glob = Given.asString();
  std::string Pattern = Glob.substr(abi::excludes(Glob) ? 1 : 0);
  SmallVector<StringRef> Paths;
  for (const Persistent &Tensor : Known.Tensors)
    if (isParameter(Tensor) || (OrState && Tensor.Role == nn::Role::State))
      Paths.push_back(Tensor.Path);
  if (Pattern == "*" || llvm::any_of(Paths, [&](StringRef Path) {
        return abi::matches(Glob, Path.str());
      }))
    return;
  std::string Hint = suggest(Pattern, Paths);
  if (llvm::any_of(Paths, [&](StringRef Path) {
        return Path.starts_with(Pattern + ".");
      }))
    Hint = "; did you mean '" + Pattern + ".*'?";
  if (Hint.empty() && !Paths.empty())
    Hint = llvm::formatv("; their paths look like '{0}'", Paths.front());
  fail(Given.Where, "'{0}' matches no parameter{1}", Pattern, Hint);
}

ArrayRef<Object> listGlobs(const Argument &Given) {
  if (Given.isNone())
    return {};
  ArrayRef<Object> Patterns =
      Given.Value.list() ? Given.asList() : ArrayRef(Given.Value);
  if (Patterns.size() > limits::Globs)
    fail(Given.Where, "'{0}' takes at most {1} globs", Given.Name,
         limits::Globs);
  return Patterns;
}

std::function<bool(StringRef)> readFreeze(const Argument &Given) {
  std::vector<std::string> Globs;
  for (const Object &Pattern : listGlobs(Given))
    Globs.push_back(Given.with(Pattern).asString());
  return [Globs](StringRef Path) { return abi::selects(Globs, Path.str()); };
}

void applyFreeze(const Argument &Given, Registry &Known) {
  for (const Object &Pattern : listGlobs(Given))
    checkMatches(Given.with(Pattern), Known, /*OrState=*/true);
  auto Freezes = readFreeze(Given);
  for (Persistent &Tensor : Known.Tensors)
    if (isParameter(Tensor) && Freezes(Tensor.Path))
      Tensor.Role = nn::Role::Frozen;
}

std::map<const Persistent *, const Optimizer *>
assignOptimizers(const OptimizerGroups &Groups, const Registry &Known) {
  std::map<const Persistent *, const Optimizer *> Chosen;
  for (const OptimizerGroup &Group : Groups) {
    const std::string &Glob = Group.Glob.asString();
    checkMatches(Group.Glob, Known, /*OrState=*/false);
    for (const Persistent &Tensor : Known.Tensors)
      if (Tensor.Role == nn::Role::Parameter &&
          abi::selects({&Glob, 1}, Tensor.Path))
        Chosen.try_emplace(&Tensor, Group.Chosen);
  }
  for (const Persistent &Tensor : Known.Tensors)
    if (Tensor.Role == nn::Role::Parameter && !Chosen.contains(&Tensor))
      fail(Groups.back().Glob.Where,
           "no optimizer group matches '{0}'; add one for \"*\", or freeze the "
           "parameter",
           Tensor.Path);
  return Chosen;
}

} // namespace ingot::frontend
