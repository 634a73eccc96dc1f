/// \file
/// `moments = bf16`. Rounding to the nearest would lose every change below half
/// a last place, as most changes to a slow average are.

#include "compiler/precision/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"
#include "runtime/abi/Names.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_NARROWMOMENTSPASS
#include "compiler/precision/Passes.h.inc"

static constexpr Remarks Remark("narrow-moments");

/// A random i32 for the step that \p B is in.
static Value drawPhase(nn::Builder &B) {
  // The model's own draws number their streams from 0.
  constexpr int64_t Stream = -1;
  Type I32 = B.getI32Type(), I64 = B.getI64Type();
  auto Read = [&](StringRef Control) {
    return B.make<ReadOp>(RankedTensorType::get({}, I64),
                          GlobalOp::getSymbolFor(Role::Control, Control));
  };
  Expr Uniform = B.make<RandomOp>(
      RankedTensorType::get({}, B.getF32Type()), Distribution::Uniform,
      Read(abi::control::Seed), B.integer(Stream, I32),
      Read(abi::control::BatchNumber), B.integer(0, I64));
  return B.convert((Uniform - 0.5) * 0x1p32, I32);
}

/// A number from 0 to 1 for each element: its position times the golden ratio,
/// plus \p Phase, modulo 1. Each is uniform and new in every step, which is all
/// that rounding needs, at a thirtieth of the cost of a draw.
static Value spread(nn::Builder &B, Value Phase, ArrayRef<int64_t> Sizes) {
  constexpr int64_t Golden = 0x61C88647;
  Type I32 = B.getI32Type();
  Expr Position = B.convert(
      B.iota(Sizes, getIndexTypeFor(countOf(Sizes), B.getContext())), I32);
  return B.toF32(Position * B.integer(Golden, I32) + Phase) * 0x1p-32 + 0.5;
}

/// The nearest number with the digits of a bf16, by Veltkamp's splitting, which
/// costs a CPU far less than two casts. Past 5e33 it is NaN.
static Expr keepDigits(Expr X) {
  Expr Scaled = X * (0x1p16 + 1);
  return Scaled - (Scaled - X);
}

/// One of the two bf16 numbers around \p Exact, each the likelier the nearer.
static Value roundByChance(nn::Builder &B, Value Exact, Value Chance) {
  // From 0.625 to 1.25 of a last place, so it rounds to one.
  constexpr double Nudge = 1.25 * 0x1p-8;
  Expr Near = keepDigits(B(Exact)), Error = Exact - Near;
  Expr Step = apply<AbsOp>(Near) * Nudge;
  Expr Far = keepDigits(
      Near + B.select(B.compare(Predicate::Lt, Error, 0.0), -Step, Step));
  Expr Moves = B.compare(Predicate::Lt, Chance * apply<AbsOp>(Far - Near),
                         apply<AbsOp>(Error));
  Expr Chosen = B.select(Moves, Far, Near);
  return B.convert(
      B.select(B.compare(Predicate::Eq, Near, Near), Chosen, Exact),
      B.getBF16Type());
}

/// A step that updates some rows rounds them as one that updates all would.
static Value narrow(nn::Builder &B, Value Next, Value Phase) {
  if (!Phase)
    return B.convert(Next, B.getBF16Type());
  Value Chance = spread(B, Phase, shapeOf(Next));
  auto Put = Next.getDefiningOp<PutRowsOp>();
  if (!Put || !getWidened(Put.getTable()))
    return roundByChance(B, Next, Chance);
  return B.make<PutRowsOp>(
      getWidened(Put.getTable()),
      roundByChance(B, Put.getUpdates(),
                    B.make<GatherOp>(Chance, Put.getIndices())),
      Put.getIndices());
}

static void narrow(EntryOp Entry, const DenseSet<StringRef> &Moments) {
  nn::Builder B(Entry.getLoc(), Entry.getContext());
  B.setInsertionPointToStart(Entry.getBody());
  Value Phase = trains(Entry.getKind()) ? drawPhase(B) : Value();
  for (ReadOp Read : llvm::to_vector(Entry.getOps<ReadOp>())) {
    if (!Moments.contains(Read.getGlobal()))
      continue;
    B.setLoc(Read.getLoc());
    B.setInsertionPoint(Read);
    Read.replaceAllUsesWith(B.toF32(B.make<ReadOp>(
        Read.getType().clone(B.getBF16Type()), Read.getGlobalAttr())));
  }
  for (WriteOp Write : Entry.getOps<WriteOp>()) {
    if (!Moments.contains(Write.getGlobal()))
      continue;
    B.setLoc(Write.getLoc());
    B.setInsertionPoint(Write);
    Write.getValueMutable().assign(narrow(B, Write.getValue(), Phase));
  }
  eraseDeadOps(Entry);
}

namespace {
struct NarrowMoments : impl::NarrowMomentsPassBase<NarrowMoments> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    if (!Settings || !Settings.getNarrowMoments())
      return markAllAnalysesPreserved();
    DenseSet<StringRef> Moments;
    for (auto Global : getOperation().getOps<GlobalOp>())
      if (auto Held = cast<RankedTensorType>(Global.getType());
          Global.getRole() == Role::Optimizer &&
          Held.getElementType().isF32() && Held.getRank() > 0) {
        Global.setType(Held.clone(BFloat16Type::get(&getContext())));
        Moments.insert(Global.getSymName());
      }
    for (auto Entry : getOperation().getOps<EntryOp>())
      narrow(Entry, Moments);
    Remark.decided(
        Settings.getLoc(), "{0} held in bf16, and rounded up or down at random",
        formatNoun(std::ssize(Moments), "tensor of optimizer state is",
                   "tensors of optimizer state are"));
  }
};
} // namespace

} // namespace ingot
