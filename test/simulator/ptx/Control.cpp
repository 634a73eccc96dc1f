/// \file
/// Branches, exits, and the instructions at which threads meet.

#include "test/simulator/ptx/Statement.h"

namespace ingot::ptx {

const Instruction *jump(const Instruction *I, uint64_t *, Thread &) {
  return I + I->Offset;
}

template <bool When>
static const Instruction *jumpWhen(const Instruction *I, uint64_t *R,
                                   Thread &) {
  return fromBits<bool>(R[I->Op[0]]) == When ? I + I->Offset : I + 1;
}

Handler jumpIf(bool When) { return When ? jumpWhen<true> : jumpWhen<false>; }

static const Instruction *jumpThroughTable(const Instruction *I, uint64_t *R,
                                           Thread &) {
  const Instruction *Table = I + I->Offset;
  int64_t Index = uint32_t(R[I->Op[0]]);
  if (Table->Run != jump || Table->Variant != StartsTable ||
      Index + 1 >= Table->Offset)
    throw Violation(Fault::Kind::Trap,
                    "there is no branch target " + std::to_string(Index));
  return Table + 1 + Index;
}

template <Thread::Status State>
static const Instruction *stop(const Instruction *I, uint64_t *, Thread &T) {
  T.State = State;
  T.At = I;
  return nullptr;
}

const Instruction *exitThread(const Instruction *I, uint64_t *R, Thread &T) {
  return stop<Thread::Status::Exited>(I, R, T);
}

static const Instruction *trap(const Instruction *, uint64_t *, Thread &) {
  throw Violation(Fault::Kind::Trap, "trap");
}

static Handler decodeBranch(Statement &S) {
  bool Indexed = S.is("brx");
  S.take("uni");
  S.expectOperands(Indexed ? 2 : 1);
  S.require(S.Operands.back().Kind == Operand::Form::Label);
  S.Target = S.Operands.back().Name;
  if (!Indexed)
    return jump;
  S.requireOneOf({"idx"});
  S.Result.Op[0] = S.source(S.Operands[0], B32);
  return jumpThroughTable;
}

/// Only the barrier that a whole block joins is known.
static Handler decodeBarrier(Statement &S) {
  S.take("cta");
  S.requireOneOf({"sync"});
  if (S.is("barrier"))
    S.take("aligned");
  S.expectOperands(1);
  S.require(S.Operands[0].Kind == Operand::Form::Integer &&
            S.Operands[0].Value < 16);
  return stop<Thread::Status::AtBarrier>;
}

/// The slots are result, predicate, value, lane, clamp and mask.
static Handler decodeShuffle(Statement &S) {
  S.requireOneOf({"sync"});
  S.Result.Variant = S.requireOneOf({"up", "down", "bfly", "idx"});
  S.require(S.takeType() == B32);
  S.expectOperands(5);
  S.bindResultPair(B32);
  for (size_t N = 1; N < 5; ++N)
    S.Result.Op[N + 1] = S.source(S.Operands[N], B32);
  return stop<Thread::Status::AtShuffle>;
}

Handler decodeControl(Statement &S) {
  if (S.is("bra") || S.is("brx"))
    return decodeBranch(S);
  if (S.is("bar") || S.is("barrier"))
    return decodeBarrier(S);
  if (S.is("shfl"))
    return decodeShuffle(S);
  if (!S.is("ret") && !S.is("exit") && !S.is("trap"))
    return nullptr;
  S.expectOperands(0);
  return S.is("trap") ? trap : exitThread;
}

} // namespace ingot::ptx
