#include "compiler/support/Remarks.h"

#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;

namespace ingot {

/// The names of remarks.
static constexpr StringLiteral Decision = "decision", Detail = "detail",
                               Statistic = "statistic";

StringRef nameOf(PassRemark::Kind What) {
  return std::array{"passed", "missed", "count"}[static_cast<size_t>(What)];
}

bool Remarks::areHeard(MLIRContext *Context) {
  return Context->getRemarkEngine() != nullptr;
}

void Remarks::emit(Kind What, bool IsDecision, Location Loc,
                   const llvm::formatv_object_base &Text) const {
  auto Options =
      remark::RemarkOpts::name(IsDecision ? Decision : Detail).category(Pass);
  if (auto Said = (What == Kind::Passed ? remark::passed
                                        : remark::missed)(Loc, Options))
    Said << StringRef(Text.str());
}

void Remarks::count(Operation *Of, StringRef Name, int64_t Count) const {
  remark::analysis(Of->getLoc(),
                   remark::RemarkOpts::name(Statistic).category(Pass))
      << remark::metric(Name, Count);
}

namespace {
class Listener final : public remark::detail::MLIRRemarkStreamerBase {
public:
  Listener(std::vector<PassRemark> &Heard, bool KeepsAll)
      : Heard(Heard), KeepsAll(KeepsAll) {}

  void streamOptimizationRemark(const remark::detail::Remark &Said) override {
    bool IsDecision = Said.getRemarkName() == Decision;
    if (!IsDecision && !KeepsAll)
      return;
    const remark::detail::Remark::Arg &First = Said.getArgs().front();
    PassRemark New{.Pass = Said.getCategoryName().str(),
                   .Text = First.val,
                   .IsDecision = IsDecision};
    if (Said.getRemarkName() == Statistic) {
      New.What = PassRemark::Kind::Statistic;
      New.Text = First.key;
      New.Count = std::stoll(First.val);
    } else {
      New.Layer = layerOf(Said.getLocation());
      New.Line = lineOf(Said.getLocation());
      if (Said.getRemarkTypeString() == "Missed")
        New.What = PassRemark::Kind::Missed;
    }
    Heard.push_back(std::move(New));
  }

private:
  std::vector<PassRemark> &Heard;
  bool KeepsAll;
};
} // namespace

RemarkLog::RemarkLog(MLIRContext *Context, bool KeepsAll) : Context(Context) {
  remark::RemarkCategories All;
  All.passed = All.missed = All.analysis = ".*";
  // It fails only on a wrong expression.
  (void)remark::enableOptimizationRemarks(
      *Context, std::make_unique<Listener>(Heard, KeepsAll),
      std::make_unique<remark::RemarkEmittingPolicyAll>(), All);
}

RemarkLog::~RemarkLog() { Context->setRemarkEngine(nullptr); }

bool isInStep(Operation *Op) {
  for (; Op; Op = Op->getParentOp()) {
    if (auto Entry = dyn_cast<nn::EntryOp>(Op))
      return Entry.getKind() == nn::EntryKind::Train;
    if (auto List = dyn_cast<exec::CommandsOp>(Op))
      return List.getKind() == nn::EntryKind::Train;
  }
  return false;
}

int64_t countComputing(Operation *Module) {
  int64_t Count = 0;
  if (Remarks::areHeard(Module->getContext()))
    Module->walk([&](Operation *Op) {
      Count += Op->getNumResults() > 0 && !isa<nn::ReadOp>(Op) && isInStep(Op);
    });
  return Count;
}

} // namespace ingot
