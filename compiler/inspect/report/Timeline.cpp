/// \file
/// Only locations outlast fusion and outlining, so they carry the word of what
/// was recomputed.

#include "compiler/inspect/report/Timeline.h"

#include "compiler/analysis/Launches.h"
#include "compiler/budget/Footprint.h"
#include "compiler/driver/Budget.h"
#include "compiler/inspect/explain/Layers.h"
#include "compiler/support/Wording.h"

using namespace mlir;
using namespace ingot::nn;
namespace json = llvm::json;

namespace ingot::report {

static llvm::Error planWithMarks(ModuleOp Module,
                                 const CompileOptions &Options) {
  DenseSet<Operation *> Earlier;
  auto NoteOps = [&] {
    Earlier.clear();
    Module.walk([&](Operation *Op) { Earlier.insert(Op); });
  };
  NoteOps();
  auto Mark = [&](StringRef Pass) {
    // That pass erases nothing, so no new op has an old one's address.
    if (Pass == "recompute")
      Module.walk([&](Operation *Op) {
        if (!Earlier.contains(Op))
          Op->setLoc(FusedLoc::get(Op->getContext(), Op->getLoc(),
                                   UnitAttr::get(Op->getContext())));
      });
    NoteOps();
  };
  return planAndMeasure(Module, Options, Mark).takeError();
}

static StringRef classify(const Allocation &Buffer,
                          std::optional<unsigned> Start) {
  if (Buffer.Kind == Holding::Gradients)
    return "gradient";
  if (Buffer.Kind == Holding::Workspaces)
    return "workspace";
  if (Buffer.Loc->findInstanceOf<FusedLocWith<UnitAttr>>())
    return "recomputed";
  return Start && Buffer.First < *Start && Buffer.Last >= *Start ? "kept"
                                                                 : "other";
}

namespace {

class Recorder {
public:
  explicit Recorder(ModuleOp Module) : Routines(countWork(Module)) {}

  void add(exec::CommandsOp List);
  json::Object finish() && {
    return json::Object{{"kernels", std::move(Kernels)},
                        {"buffers", std::move(Buffers)},
                        {"texts", std::move(Texts)},
                        {"lists", std::move(Lists)}};
  }

private:
  size_t intern(StringRef Text) {
    auto [Known, IsNew] = Numbers.try_emplace(Text, Texts.size());
    if (IsNew)
      Texts.push_back(toText(Text));
    return Known->second;
  }

  WorkTable Routines;
  json::Array Kernels, Buffers, Texts, Lists;
  llvm::StringMap<size_t> Numbers;
};

} // namespace

/// The loop over micro-batches, if the backward pass, which starts at
/// \p Backward, is in one.
static exec::LoopOp findRepeated(exec::LaunchOp Backward) {
  auto List = Backward->getParentOfType<exec::CommandsOp>();
  auto Loop =
      dyn_cast<exec::LoopOp>(List.getBody()->findAncestorOpInBlock(*Backward));
  return Loop && listLaunches(Loop).front() != Backward ? Loop : nullptr;
}

void Recorder::add(exec::CommandsOp List) {
  SmallVector<exec::LaunchOp> Launches = listLaunches(List);
  for (exec::LaunchOp Launch : Launches) {
    RoutineOp Routine = Routines.at(Launch.getKernel()).Routine;
    Kernels.push_back({intern(layerOf(Launch.getLoc())),
                       intern(lineOf(Launch.getLoc())),
                       intern(stringifySkeleton(Routine.getSkeleton()))});
  }
  std::optional<unsigned> Start = findBackwardStart(List, Routines);
  for (const Allocation &Each : findTemporaries(List, Routines))
    Buffers.push_back({Each.First, Each.Last, Each.Bytes,
                       intern(classify(Each, Start)),
                       intern(formatType(Each.Type))});

  auto AddStretch = [&](size_t First, size_t End, int64_t Times) {
    if (First < End)
      Lists.push_back(
          json::Object{{"first", First},
                       {"end", End},
                       {"times", Times},
                       {"backward", Start && First <= *Start && *Start < End
                                        ? json::Value(*Start)
                                        : nullptr}});
  };
  exec::LoopOp Parts = Start ? findRepeated(Launches[*Start]) : nullptr;
  if (!Parts)
    return AddStretch(0, Launches.size(), 1);
  SmallVector<exec::LaunchOp> Own = listLaunches(Parts);
  size_t First = llvm::find(Launches, Own.front()) - Launches.begin();
  AddStretch(0, First, 1);
  AddStretch(First, First + Own.size(), Parts.getTimes());
  AddStretch(First + Own.size(), Launches.size(), 1);
}

llvm::Expected<json::Object> describeTimeline(ModuleOp Module,
                                              const CompileOptions &Options) {
  if (llvm::Error Failed = planWithMarks(Module, Options))
    return Failed;
  Recorder Step(Module);
  for (auto List : Module.getOps<exec::CommandsOp>())
    if (List.getKind() == EntryKind::Train)
      Step.add(List);
  json::Object Timeline = std::move(Step).finish();
  Timeline["arena"] = 0;
  for (auto Space : Module.getOps<exec::ArenaOp>())
    if (Space.getArena() == exec::Arena::Temporary)
      Timeline["arena"] = Space.getBytes();
  return Timeline;
}

} // namespace ingot::report
