#include "compiler/inspect/report/Passes.h"

#include "compiler/analysis/Launches.h"
#include "compiler/inspect/ir/Diff.h"
#include "compiler/inspect/ir/Listing.h"
#include "compiler/inspect/ir/Stages.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "runtime/abi/Credentials.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using mlir::ModuleOp;

namespace ingot::report {

/// These bound the size of the page, whatever the model's. The last is for all
/// source lines together, after one pass.
static constexpr size_t MostLineBytes = 240, MostPassBytes = 40 << 10,
                        MostExcerptBytes = 4 << 10,
                        MostExcerptsBytes = 64 << 10;

namespace {
/// The first lines of a text.
struct Clip {
  Clip(StringRef Text, size_t MostBytes) {
    for (StringRef Line : split(Text, '\n')) {
      if (Line.empty())
        continue;
      if (Shown.size() >= MostBytes) {
        ++Omitted;
        continue;
      }
      std::string Safe = abi::withoutCredentials(Line);
      Shown.append(Safe, 0, MostLineBytes);
      Shown += Safe.size() > MostLineBytes ? " ...\n" : "\n";
    }
    Shown = toText(Shown);
  }

  std::string Shown;
  size_t Omitted = 0;
};

class LineHistory {
public:
  void add(size_t Pass, ModuleOp Module, Listing &Whole);
  json::Object finish() &&;

private:
  struct Line {
    hash_code Last = 0;
    json::Array Changes;
  };
  /// By the file's name and the line's number.
  using Place = std::pair<mlir::StringAttr, unsigned>;

  MapVector<Place, Line> Lines;
};
} // namespace

static json::Object describePass(const Stage &Pass, StringRef Text,
                                 bool IsDiff) {
  size_t Added = 0, Removed = 0;
  for (StringRef Line : split(Text, '\n')) {
    Added += IsDiff ? Line.starts_with('+') : !Line.empty();
    Removed += IsDiff && Line.starts_with('-');
  }
  Clip Start(Text, MostPassBytes);
  return json::Object{{"name", Pass.Name},       {"summary", Pass.Summary},
                      {"is_diff", IsDiff},       {"text", Start.Shown},
                      {"added", Added},          {"removed", Removed},
                      {"omitted", Start.Omitted}};
}

/// An op that another line gains renumbers the values of this one.
static hash_code hashWithoutNumbers(StringRef Text) {
  hash_code Hash = 0;
  for (StringRef Piece : split(Text, '%'))
    Hash = hash_combine(Hash, Piece.drop_while([](char Next) {
      return isAlnum(Next) || Next == '_';
    }));
  return Hash;
}

void LineHistory::add(size_t Pass, ModuleOp Module, Listing &Whole) {
  MapVector<Place, SetVector<mlir::Operation *>> Units;
  for (mlir::Operation *Op : listUnits(Module))
    if (isInStep(Op))
      for (mlir::Location Part : locateParts(Op))
        if (mlir::FileLineColLoc Own = placeOf(Part))
          Units[{Own.getFilename(), Own.getLine()}].insert(Op);
  for (const auto &[Where, Ops] : Units) {
    Line &Own = Lines[Where];
    std::string Text = Whole.excerpt(Ops.getArrayRef(), /*Locations=*/false);
    if (hash_code Hash = hashWithoutNumbers(Text);
        std::exchange(Own.Last, Hash) == Hash)
      continue;
    // The braces of the module say nothing.
    Clip Start(StringRef(Text).split('\n').second.rtrim().rsplit('\n').first,
               std::min(MostExcerptBytes, MostExcerptsBytes / Units.size()));
    Own.Changes.push_back({Pass, Start.Shown, Start.Omitted});
  }
}

json::Object LineHistory::finish() && {
  json::Object All;
  for (auto &[Where, Own] : Lines)
    All[toText(formatv("{0}:{1}", Where.first.strref(), Where.second).str())] =
        std::move(Own.Changes);
  return All;
}

Error describePasses(ModuleOp Module, const CompileOptions &Options,
                     json::Object &Model) {
  std::vector<Stage> Stages = listStages(Options);
  json::Array Passes;
  LineHistory Lines;
  std::string Before;
  auto Visit = [&](StringRef) {
    Listing After(Module);
    bool IsDiff = !Passes.empty();
    // A dumped stage has no source to click on.
    if (Options.From.empty() && After.text() != Before)
      Lines.add(Passes.size(), Module, After);
    Passes.push_back(describePass(
        Stages[Passes.size()],
        IsDiff ? diffStages(Before, After.text()) : After.text(), IsDiff));
    Before = After.text();
  };
  Visit(Stages.front().Name);
  if (Error Failure = lower(Module, Options, LastStage, Visit))
    return Failure;
  Model["passes"] = std::move(Passes);
  Model["lines"] = std::move(Lines).finish();
  return Error::success();
}

} // namespace ingot::report
