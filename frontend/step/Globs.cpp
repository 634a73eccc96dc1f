#include "frontend/step/Globs.h"

#include "frontend/Limits.h"

using namespace mlir;

namespace ingot::frontend {
namespace {

/// `*` matches any text, dots included, and a leading `!` excludes.
class Glob {
public:
  explicit Glob(const Argument &Given)
      : Pattern(Given.asString()), Excludes(Pattern.starts_with('!')),
        Where(Given.Where) {
    Pattern.erase(0, Excludes ? 1 : 0);
  }

  /// Refuses a pattern that matches no parameter, nor any state if \p OrState.
  void check(const Registry &Known, bool OrState) const;

  bool excludes() const { return Excludes; }
  /// Leaves the `!` to the caller.
  bool matches(StringRef Path) const;

private:
  std::string Pattern;
  bool Excludes;
  Span Where;
};

} // namespace

static bool isParameter(const Persistent &Tensor) {
  return Tensor.Role == nn::Role::Parameter || Tensor.Role == nn::Role::Frozen;
}

void Glob::check(const Registry &Known, bool OrState) const {
  SmallVector<StringRef> Paths;
  for (const Persistent &Tensor : Known.Tensors)
    if (isParameter(Tensor) || (OrState && Tensor.Role == nn::Role::State))
      Paths.push_back(Tensor.Path);
  if (Pattern == "*" ||
      llvm::any_of(Paths, [&](StringRef Path) { return matches(Path); }))
    return;
  std::string Hint = suggest(Pattern, Paths);
  if (llvm::any_of(Paths, [&](StringRef Path) {
        return Path.starts_with(Pattern + ".");
      }))
    Hint = "; did you mean '" + Pattern + ".*'?";
  if (Hint.empty() && !Paths.empty())
    Hint = llvm::formatv("; their paths look like '{0}'", Paths.front());
  fail(Where, "'{0}' matches no parameter{1}", Pattern, Hint);
}

bool Glob::matches(StringRef Path) const {
  SmallVector<StringRef> Pieces;
  StringRef(Pattern).split(Pieces, '*');
  if (Pieces.size() == 1)
    return Path == Pattern;
  if (!Path.consume_front(Pieces.front()) || !Path.consume_back(Pieces.back()))
    return false;
  for (StringRef Piece : ArrayRef(Pieces).drop_front().drop_back()) {
    size_t Found = Path.find(Piece);
    if (Found == StringRef::npos)
      return false;
    Path = Path.drop_front(Found + Piece.size());
  }
  return true;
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
  std::vector<Glob> Included, Excluded;
  for (const Object &Pattern : listGlobs(Given)) {
    Glob New(Given.with(Pattern));
    (New.excludes() ? Excluded : Included).push_back(std::move(New));
  }
  return [Included, Excluded](StringRef Path) {
    auto Matches = [&](const Glob &Each) { return Each.matches(Path); };
    // Exclusions alone exclude from everything.
    bool IsIncluded =
        Included.empty() ? !Excluded.empty() : llvm::any_of(Included, Matches);
    return IsIncluded && llvm::none_of(Excluded, Matches);
  };
}

void applyFreeze(const Argument &Given, Registry &Known) {
  for (const Object &Pattern : listGlobs(Given))
    Glob(Given.with(Pattern)).check(Known, /*OrState=*/true);
  auto Freezes = readFreeze(Given);
  for (Persistent &Tensor : Known.Tensors)
    if (isParameter(Tensor) && Freezes(Tensor.Path))
      Tensor.Role = nn::Role::Frozen;
}

std::map<const Persistent *, const Optimizer *>
assignOptimizers(const OptimizerGroups &Groups, const Registry &Known) {
  std::map<const Persistent *, const Optimizer *> Chosen;
  for (const OptimizerGroup &Group : Groups) {
    Glob Pattern(Group.Glob);
    Pattern.check(Known, /*OrState=*/false);
    for (const Persistent &Tensor : Known.Tensors)
      if (Tensor.Role == nn::Role::Parameter &&
          Pattern.matches(Tensor.Path) != Pattern.excludes())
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
