/// \file
/// Spills and reloads tensors, as a register allocator does with scalars. The
/// distance between two uses is the bytes of other such tensors between them.

#include "compiler/analysis/Lifetimes.h"
#include "compiler/planning/Drain.h"
#include "compiler/planning/Passes.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_FETCHPASS
#include "compiler/planning/Passes.h.inc"

static constexpr Remarks Remark("fetch");

/// A few layers of a deep model: enough to keep a link busy, and for a layer's
/// recomputation to share its weights with its backward pass.
static int64_t chooseWindow(ModuleOp Module) {
  constexpr int64_t Parts = 24, Most = int64_t{2} << 30;
  int64_t Count = 0;
  for (auto Global : Module.getOps<GlobalOp>())
    if (Global.isParameter())
      Count += cast<ShapedType>(Global.getWhole().value_or(Global.getType()))
                   .getNumElements();
  return std::min(
      Count * bytesOf(Float32Type::get(Module.getContext())) / Parts, Most);
}

/// Whether the update reads \p V, and it is in no global.
static bool isGradient(Value V) {
  return isLarge(V.getType()) &&
         llvm::none_of(V.getUsers(), llvm::IsaPred<WriteOp>) &&
         llvm::any_of(V.getUsers(), [](Operation *User) {
           return isa<CallOp>(User) && phaseOf(User->getLoc()) == Phase::Update;
         });
}

/// Puts all that takes no work first, where it holds no exchange back, and
/// leaves one read of each kind, so that its users can share their copies.
static void mergeReads(Block &Graph) {
  DenseMap<std::pair<Attribute, Type>, Value> Known;
  for (Operation &Op : llvm::make_early_inc_range(Graph)) {
    if (isa<ReadOp, DataOp>(Op) && &Op != &Graph.front())
      Op.moveBefore(&Graph.front());
    auto Read = dyn_cast<ReadOp>(Op);
    if (!Read)
      continue;
    if (auto [First, IsNew] =
            Known.try_emplace({Read.getGlobalAttr(), Read.getType()}, Read);
        !IsNew) {
      Read.replaceAllUsesWith(First->second);
      Read.erase();
    }
  }
}

namespace {

/// A value that the kernels do not always have at hand.
struct Remote {
  /// What holds it meanwhile. A gradient has that only once it must leave.
  Value Stored;
  bool IsOnHost = true, IsShare = false;
  /// The latest copy that kernels can use, and the clock at its last use.
  Value Copy = {};
  int64_t LastUse = 0;
};

struct Policy {
  SymbolTable Symbols;
  int64_t Window;
  bool MovesGradients;
};

class Fetcher {
public:
  Fetcher(Block &Graph, const Policy &Rules)
      : Graph(Graph), Rules(Rules), B(Graph.getParentOp()) {
    mergeReads(Graph);
  }

  void run();

private:
  void admit(ReadOp Read, bool IsOnHost, Type Stored);
  Value move(Collective Kind, Value From, Type Result, Location Loc) {
    return CollectiveOp::create(B, Loc, Result, Kind, From);
  }
  Value store(Value Own);
  Value fetch(Value Wanted, Operation *User);
  void enter(LoopOp Loop);
  void visit(Operation *Step);

  Block &Graph;
  const Policy &Rules;
  OpBuilder B;
  DenseMap<Value, Remote> Remotes;
  /// The globals or variables that are written on the host.
  DenseSet<StringRef> Offloaded;
  /// The bytes of all remote values that have come or been made so far.
  int64_t Clock = 0;
};

} // namespace

/// \p Read names a place that holds \p Stored: its value, or a share of that.
void Fetcher::admit(ReadOp Read, bool IsOnHost, Type Stored) {
  bool IsShare = cast<ShapedType>(Stored).getNumElements() != countOf(Read);
  B.setInsertionPoint(Read);
  if (IsShare)
    Remotes[Read] = {
        ReadOp::create(B, Read.getLoc(), Stored, Read.getGlobalAttr()),
        IsOnHost, IsShare};
  else if (IsOnHost)
    Remotes[Read] = {Read};
}

Value Fetcher::store(Value Own) {
  B.setInsertionPointAfterValue(Own);
  return move(Collective::ToHost, Own, Own.getType(), Own.getLoc());
}

Value Fetcher::fetch(Value Wanted, Operation *User) {
  auto Found = Remotes.find(Wanted);
  if (Found == Remotes.end())
    return Wanted;
  Remote &Own = Found->second;
  if (Own.Copy && Clock - Own.LastUse <= Rules.Window)
    return Own.Copy;
  if (!Own.Stored)
    Own.Stored = store(Wanted);
  B.setInsertionPoint(User);
  Own.Copy = Own.Stored;
  if (Own.IsOnHost)
    Own.Copy =
        move(Collective::ToCard, Own.Copy, Own.Copy.getType(), Wanted.getLoc());
  if (Own.IsShare)
    Own.Copy = move(Collective::AllGather, Own.Copy, Wanted.getType(),
                    Wanted.getLoc());
  return Own.Copy;
}

/// The turns get what is fixed as it is stored, and keep their sums where the
/// gradients live.
void Fetcher::enter(LoopOp Loop) {
  Fetcher Inner(*Loop.getBody(), Rules);
  auto IsSum = [&](Value V) {
    return Rules.MovesGradients && isLarge(V.getType());
  };
  for (ReadOp Read : llvm::to_vector(Loop.getOps<ReadOp>())) {
    Variable::Kind Is = findVariable(Read).value_or(Variable()).Is;
    if (Remote Outside = Remotes.lookup(getOperandFor(Read).get());
        Is == Variable::Fixed && Outside.Stored)
      Inner.admit(Read, Outside.IsOnHost, Outside.Stored.getType());
    else if (Is == Variable::Carried && IsSum(Read))
      Inner.admit(Read, /*IsOnHost=*/true, Read.getType());
  }
  for (OpOperand &Use : Loop.getFixedMutable())
    if (Value Stored = Remotes.lookup(Use.get()).Stored)
      Use.set(Stored);
    else
      Use.set(fetch(Use.get(), Loop));
  for (OpOperand &Use : Loop.getSlicedMutable())
    Use.set(fetch(Use.get(), Loop));
  for (auto [Use, Write, Result] : llvm::zip(
           Loop.getCarriedMutable(), getWrites(Loop), Loop.getResults())) {
    Use.set(fetch(Use.get(), Loop));
    if (!IsSum(Result))
      continue;
    Use.set(store(Use.get()));
    Inner.Offloaded.insert(Write.getGlobal());
    Remotes[Result] = {Result};
  }
  Inner.run();
  Clock += Inner.Clock;
}

void Fetcher::visit(Operation *Step) {
  if (auto Loop = dyn_cast<LoopOp>(Step); Loop && Loop.getStreams())
    return enter(Loop);
  SmallVector<Value> Touched;
  int64_t Arrived = 0;
  for (OpOperand &Use : Step->getOpOperands()) {
    Value Wanted = Use.get(), Before = Remotes.lookup(Wanted).Copy;
    Use.set(fetch(Wanted, Step));
    if (auto Own = Remotes.find(Wanted); Own != Remotes.end()) {
      Arrived += Use.get() == Before ? 0 : bytesOf(Wanted);
      Own->second.LastUse = Clock;
      Touched.push_back(Wanted);
    }
  }
  auto Entry = dyn_cast<EntryOp>(Step->getParentOp());
  for (Value Result : Step->getResults())
    if (Rules.MovesGradients && Entry && trains(Entry.getKind()) &&
        isGradient(Result)) {
      Remotes[Result].Copy = Result;
      Arrived += bytesOf(Result);
      Touched.push_back(Result);
    }
  Clock += Arrived;
  for (Value Each : Touched)
    Remotes[Each].LastUse = Clock;
}

void Fetcher::run() {
  if (isa<EntryOp>(Graph.getParentOp())) {
    for (ReadOp Read : llvm::to_vector(Graph.getOps<ReadOp>())) {
      auto Global = Rules.Symbols.lookup<GlobalOp>(Read.getGlobal());
      admit(Read, Global.getOffloaded(), Global.getType());
    }
    for (auto Write : Graph.getOps<WriteOp>())
      if (Rules.Symbols.lookup<GlobalOp>(Write.getGlobal()).getOffloaded())
        Offloaded.insert(Write.getGlobal());
  }
  drainSums(Graph, Rules.Window);
  for (Operation *Op : llvm::to_vector(llvm::make_pointer_range(Graph))) {
    auto Write = dyn_cast<WriteOp>(Op);
    if (isStep(*Op))
      visit(Op);
    else if (Write && Offloaded.contains(Write.getGlobal()))
      Write.getValueMutable().assign(store(Write.getValue()));
  }
}

namespace {
struct Fetch : impl::FetchPassBase<Fetch> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    if (!Settings || !Settings.streams())
      return markAllAnalysesPreserved();
    if (!Settings.getWindow())
      Settings.setWindow(chooseWindow(getOperation()));
    Policy Rules{SymbolTable(getOperation()), Settings.getWindowAttr().getInt(),
                 Settings.getOffload() == Offload::Parameters};
    for (auto Entry : getOperation().getOps<EntryOp>()) {
      Fetcher(*Entry.getBody(), Rules).run();
      eraseDeadOps(Entry);
    }
    Remark.decided(Settings.getLoc(),
                   "tensors are fetched up to {0} ahead of their use, and "
                   "freed unless they are needed again within as many bytes",
                   formatBytes(Rules.Window));
  }
};
} // namespace

} // namespace ingot
