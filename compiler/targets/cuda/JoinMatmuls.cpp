/// \file
/// Makes one matmul of those that multiply one input by several weights, such
/// as attention's three projections. Its two gradients are then one matmul
/// each.

#include "compiler/analysis/Views.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_JOINMATMULSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("join-matmuls");

namespace {
/// A matmul by a parameter that nothing else uses, whose result is rounded.
struct Projection {
  MatmulOp Matmul;
  Value Weight;
  /// The rounded result, in f32 again.
  Value Result;
};
} // namespace

/// What \p Wide was before it was rounded to 16 bits, if it was.
static Value findUnrounded(Value Wide) {
  Value Narrow = getWidened(Wide);
  return Narrow ? getNarrowed(Narrow) : Value();
}

static Value findRounded(Value Sums) {
  Value Next = Sums;
  while (Next.hasOneUse() && isa<ReshapeOp, CastOp>(*Next.user_begin())) {
    Next = Next.user_begin()->getResult(0);
    if (Value Before = findUnrounded(Next))
      return View::dense(Before).Base == Sums ? Next : Value();
  }
  return {};
}

static std::optional<Projection> findProjection(MatmulOp Matmul) {
  // Each piece's rows must stay aligned for 16-byte loads.
  constexpr int64_t ColumnMultiple = 8;
  Value Weight = Matmul.getRhs(), Result = findRounded(Matmul);
  if (auto Transpose = Weight.getDefiningOp<TransposeOp>();
      Transpose && Weight.hasOneUse())
    Weight = Transpose.getInput();
  if (!Result || !isa<BlockArgument>(Weight) || !Weight.hasOneUse() ||
      shapeOf(Weight).size() != 2 || shapeOf(Matmul)[1] % ColumnMultiple != 0 ||
      elementOf(getWidened(Result)) !=
          getHalfType(Matmul.getPrecision(), Matmul.getContext()))
    return std::nullopt;
  return Projection{Matmul, Weight, Result};
}

/// The innermost layer that holds all of \p Group.
static Location findCommonLayer(ArrayRef<Projection> Group) {
  Location First = MatmulOp(Group.front().Matmul).getLoc();
  auto Named = dyn_cast<NameLoc>(First);
  if (!Named)
    return First;
  StringRef Path = Named.getName();
  for (Projection Each : Group)
    while (!Path.empty() && !liesIn(layerOf(Each.Matmul.getLoc()), Path))
      Path = Path.contains('.') ? Path.rsplit('.').first : "";
  if (Path.empty())
    return Named.getChildLoc();
  return NameLoc::get(StringAttr::get(First.getContext(), Path),
                      Named.getChildLoc());
}

/// Each matmul that goes saves four trips of a tensor like the input: one in
/// the forward pass, one for the weight's gradient, and two for its own. But a
/// weight's gradient that must be \p Apart, to be added to or sent, is copied.
static bool pays(ArrayRef<Projection> Group, bool Apart) {
  int64_t Saved = 0, Copied = 0;
  for (Projection Each : Group.drop_front())
    Saved += 4 * bytesOf(getWidened(Each.Matmul.getLhs()));
  for (Projection Each : Group)
    Copied += 2 * bytesOf(Each.Weight);
  return Saved > (Apart ? Copied : 0);
}

static void join(ArrayRef<Projection> Group) {
  MatmulOp First = Group.front().Matmul;
  nn::Builder B(findCommonLayer(Group), First.getOperation());
  bool IsTransposed = First.getRhs() != Group.front().Weight;
  Value Weights =
      B.concat(llvm::map_to_vector(Group, std::mem_fn(&Projection::Weight)),
               IsTransposed ? 0 : 1);
  Value Sums = B.make<MatmulOp>(First.getLhs(),
                                IsTransposed ? B.transpose(Weights) : Weights,
                                First.getPrecision());
  Value Narrow = B.convert(Sums, elementOf(getWidened(Group.front().Result)));
  Narrow.getDefiningOp()->setAttr(StoredAttribute, B.getUnitAttr());
  Value Rounded = B.toF32(Narrow);
  int64_t Start = 0;
  for (Projection Each : Group) {
    B.setLoc(Each.Matmul.getLoc());
    int64_t Columns = shapeOf(Each.Matmul)[1];
    Each.Result.replaceAllUsesWith(
        B.reshape(B.slice(Rounded, 1, Start, Columns), shapeOf(Each.Result)));
    Start += Columns;
  }
}

static int64_t joinWithin(GradOp Grad, bool Apart) {
  // By the input, its type as a matrix, and whether weights are transposed.
  llvm::MapVector<std::tuple<Value, Type, int>, SmallVector<Projection>> Groups;
  for (auto Matmul : Grad.getOps<MatmulOp>()) {
    Value Input = findUnrounded(Matmul.getLhs());
    if (std::optional<Projection> Found = findProjection(Matmul);
        Found && Input)
      Groups[{View::dense(Input).Base, getWidened(Matmul.getLhs()).getType(),
              Found->Weight != Matmul.getRhs()}]
          .push_back(*Found);
  }
  int64_t Joined = 0;
  for (const auto &[Key, Group] : Groups) {
    if (!pays(Group, Apart))
      continue;
    Remark.passed(findCommonLayer(Group), "{0} matmuls of one input run as one",
                  Group.size());
    join(Group);
    Joined += std::ssize(Group);
  }
  return Joined;
}

namespace {
struct JoinMatmuls : impl::JoinMatmulsPassBase<JoinMatmuls> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    int64_t Joined = 0;
    getOperation().walk([&](GradOp Grad) {
      Joined += joinWithin(Grad, isa<LoopOp>(Grad->getParentOp()) ||
                                     (Settings && Settings.getReplicas() > 1));
    });
    if (Joined == 0)
      return markAllAnalysesPreserved();
    eraseDeadOps(getOperation());
    Remark.decided(getOperation(),
                   "{0} matmuls join those that have the same input, which is "
                   "then read once",
                   Joined);
  }
};
} // namespace

} // namespace ingot
