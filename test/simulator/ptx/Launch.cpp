/// \file
/// Runs a grid, a block at a time. Each thread runs until it exits or has to
/// wait for others.

#include "test/simulator/ptx/Matrix.h"
#include "test/simulator/ptx/Memory.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

namespace ingot::ptx {
namespace {

uint64_t volume(Dim3 D) { return uint64_t(D.X) * D.Y * D.Z; }

Dim3 positionOf(uint64_t Index, Dim3 Size) {
  return {uint32_t(Index % Size.X), uint32_t(Index / Size.X % Size.Y),
          uint32_t(Index / Size.X / Size.Y)};
}

std::string toString(Dim3 D) {
  return "(" + std::to_string(D.X) + ", " + std::to_string(D.Y) + ", " +
         std::to_string(D.Z) + ")";
}

void setSlots(uint64_t *First, Dim3 D) {
  First[0] = D.X;
  First[1] = D.Y;
  First[2] = D.Z;
}

/// Visits each number below \p Count once, from a random start by a random
/// step.
template <typename Visitor>
void inRandomOrder(uint64_t Count, std::mt19937_64 &Random, Visitor Visit) {
  uint64_t Next = Random() % Count, Step = Random() % Count;
  while (std::gcd(Step, Count) != 1)
    ++Step;
  for (uint64_t Left = Count; Left > 0; --Left) {
    Visit(Next);
    Next += Step;
    if (Next >= Count)
      Next -= Count;
  }
}

/// The lane that \p Lane reads in a shuffle, unless that is out of range.
std::optional<uint32_t> sourceLane(Shuffle Mode, int Lane, uint32_t Operand,
                                   uint32_t Clamp) {
  int By = Operand % WarpSize, Segment = (Clamp >> 8) % WarpSize;
  int Limit = (Lane & Segment) | ((Clamp % WarpSize) & ~Segment);
  int Source = Mode == Shuffle::Up     ? Lane - By
               : Mode == Shuffle::Down ? Lane + By
               : Mode == Shuffle::Butterfly
                   ? Lane ^ By
                   : (Lane & Segment) | (By & ~Segment);
  if (Mode == Shuffle::Up ? Source < Limit : Source > Limit)
    return std::nullopt;
  return Source;
}

class Launcher {
public:
  Launcher(const Kernel &K, Dim3 Grid, Dim3 Block,
           std::span<const std::byte> Parameters, GlobalMemory &Device,
           uint64_t Seed, Permuted Fragment, uint32_t DynamicShared)
      : K(K), Body(*K.Body), Grid(Grid), Block(Block),
        Spaces(Body, Parameters, Device, volume(Block), DynamicShared),
        Threads(volume(Block)), Random(Seed), Fragment(Fragment) {
    for (uint32_t N = 0; N < Threads.size(); ++N)
      Threads[N] = {
          .Index = N, .Position = positionOf(N, Block), .Spaces = &Spaces};
  }

  uint64_t run() {
    inRandomOrder(volume(Grid), Random, [&](uint64_t N) { runBlock(N); });
    return Executed;
  }

private:
  using enum Thread::Status;

  void runBlock(uint64_t Index) {
    Position = positionOf(Index, Grid);
    Spaces.startBlock();
    for (Thread &T : Threads) {
      T.State = Ready;
      T.At = Body.Instructions.data();
    }
    do
      inRandomOrder((Threads.size() + WarpSize - 1) / WarpSize, Random,
                    [&](uint64_t N) { runWarp(N * WarpSize); });
    while (passBarrier());
  }

  void runWarp(size_t First) {
    std::span Warp = std::span(Threads).subspan(
        First, std::min<size_t>(WarpSize, Threads.size() - First));
    do
      inRandomOrder(Warp.size(), Random, [&](uint64_t Lane) {
        if (Warp[Lane].State == Ready)
          runThread(Warp[Lane]);
      });
    while (passShuffles(Warp) || passMatrix(Warp));
  }

  /// Frames are reused, so threads that never wait all share one.
  void start(Thread &T) {
    if (Free.empty())
      Free.push_back(
          &Frames.emplace_back(Frame{{},
                                     std::vector<std::byte>(Body.LocalBytes),
                                     std::vector<uint8_t>(Body.LocalBytes)}));
    T.Storage = Free.back();
    Free.pop_back();
    // What an earlier thread left could pass for a value that this one lacks.
    T.Storage->Registers = Body.Registers;
    std::ranges::fill(T.Storage->LocalWritten, 0);
    T.Storage->Copies.clear();
    uint64_t *R = T.Storage->Registers.data();
    R[LaneSlot] = T.Index % WarpSize;
    R[WarpSlot] = T.Index / WarpSize;
    setSlots(R + ThreadSlots, T.Position);
    setSlots(R + BlockSlots, Position);
    setSlots(R + BlockSizeSlots, Block);
    setSlots(R + GridSizeSlots, Grid);
  }

  void runThread(Thread &T) {
    if (!T.Storage)
      start(T);
    uint64_t *R = T.Storage->Registers.data();
    const Instruction *I = T.At;
    uint64_t Count = 0;
    try {
      for (; I; ++Count)
        I = I->Run(I, R, T);
    } catch (const Violation &V) {
      T.At = I;
      fail(T, V.Cause, V.what());
    }
    Executed += Count;
    if (T.State == Exited)
      Free.push_back(std::exchange(T.Storage, nullptr));
  }

  static uint64_t &slot(const Thread &T, size_t Operand) {
    return T.Storage->Registers[T.At->Op[Operand]];
  }

  static void resume(Thread &T) {
    T.State = Ready;
    ++T.At;
  }

  /// A thread in the mask of \p T's shuffle that is not at it with that mask.
  static const Thread *absentFrom(const Thread &T, std::span<Thread> Warp) {
    uint32_t Mask = slot(T, 5);
    for (const Thread &Other : Warp)
      if ((Mask >> (Other.Index % WarpSize) & 1) &&
          (Other.State != AtShuffle || Other.At != T.At ||
           uint32_t(slot(Other, 5)) != Mask))
        return &Other;
    return nullptr;
  }

  void shuffle(std::span<Thread> Warp, uint32_t Mask) {
    Mask &= (uint64_t(1) << Warp.size()) - 1;
    std::array<uint64_t, WarpSize> Values = {};
    for (uint32_t Left = Mask; Left; Left &= Left - 1)
      Values[std::countr_zero(Left)] = slot(Warp[std::countr_zero(Left)], 2);
    for (uint32_t Left = Mask; Left; Left &= Left - 1) {
      int Lane = std::countr_zero(Left);
      Thread &T = Warp[Lane];
      std::optional<uint32_t> Source =
          sourceLane(Shuffle(T.At->Variant), Lane, slot(T, 3), slot(T, 4));
      if (Source && !(Mask >> *Source & 1))
        fail(T, Fault::Kind::Divergence,
             "a shuffle reads lane " + std::to_string(*Source) +
                 ", which takes no part in it");
      slot(T, 0) = Values[Source.value_or(Lane)];
      slot(T, 1) = Source.has_value();
      resume(T);
    }
  }

  /// Runs the shuffles that all their threads have reached. Returns whether
  /// there were any.
  bool passShuffles(std::span<Thread> Warp) {
    bool Passed = false;
    const Thread *Stuck = nullptr;
    for (Thread &T : Warp) {
      if (T.State != AtShuffle)
        continue;
      if (!(slot(T, 5) >> (T.Index % WarpSize) & 1))
        fail(T, Fault::Kind::Divergence,
             "a shuffle's mask leaves out its own thread");
      if (absentFrom(T, Warp)) {
        Stuck = &T;
        continue;
      }
      shuffle(Warp, slot(T, 5));
      Passed = true;
    }
    if (Stuck && !Passed)
      diverge(*Stuck, "shuffle", *absentFrom(*Stuck, Warp));
    return Passed;
  }

  /// Runs the matrix instruction that the warp has reached, if there is one.
  bool passMatrix(std::span<Thread> Warp) {
    auto Waiting = std::ranges::find(Warp, AtMatrix, &Thread::State);
    if (Waiting == Warp.end())
      return false;
    if (Warp.size() != WarpSize)
      fail(*Waiting, Fault::Kind::Divergence,
           "a matrix instruction needs a whole warp");
    for (const Thread &Other : Warp)
      if (Other.At != Waiting->At)
        diverge(*Waiting, "matrix instruction", Other);
    runMatrixInstruction(Warp.first<WarpSize>(), Fragment);
    std::ranges::for_each(Warp, resume);
    return true;
  }

  /// Returns false if instead every thread has exited.
  bool passBarrier() {
    auto Waiting = std::ranges::find(Threads, AtBarrier, &Thread::State);
    if (Waiting == Threads.end())
      return false;
    for (const Thread &Other : Threads)
      if (Other.At != Waiting->At)
        diverge(*Waiting, "barrier", Other);
    std::ranges::for_each(Threads, resume);
    Spaces.passBarrier();
    return true;
  }

  [[noreturn]] void diverge(const Thread &T, const std::string &What,
                            const Thread &Other) const {
    fail(T, Fault::Kind::Divergence,
         "divergent " + What + ": thread " + toString(Other.Position) +
             (Other.State == Exited ? " exited"
              : Other.At == T.At    ? " has another mask"
                                    : " waits") +
             " at line " + std::to_string(Other.At->Line));
  }

  [[noreturn]] void fail(const Thread &T, Fault::Kind Cause,
                         const std::string &Problem) const {
    throw Fault(Cause, "kernel " + K.Name + ", PTX line " +
                           std::to_string(T.At->Line) + ", block " +
                           toString(Position) + ", thread " +
                           toString(T.Position) + ": " + Problem);
  }

  const Kernel &K;
  const Code &Body;
  Dim3 Grid, Block;
  Dim3 Position; ///< Of the running block.
  Memory Spaces;
  std::vector<Thread> Threads;
  std::deque<Frame> Frames;
  std::vector<Frame *> Free;
  std::mt19937_64 Random;
  Permuted Fragment;
  uint64_t Executed = 0;
};

[[noreturn]] void refuse(const Kernel &K, const std::string &Problem) {
  throw Fault(Fault::Kind::Launch, "kernel " + K.Name + ": " + Problem);
}

bool fits(Dim3 D, Dim3 Limit) {
  return D.X > 0 && D.Y > 0 && D.Z > 0 && D.X <= Limit.X && D.Y <= Limit.Y &&
         D.Z <= Limit.Z;
}

} // namespace

void checkLaunch(const Kernel &K, Dim3 Grid, Dim3 Block) {
  if (!fits(Grid, {INT32_MAX, 65535, 65535}))
    refuse(K, "no device runs a grid of " + toString(Grid));
  if (!fits(Block, {1024, 1024, 64}) || volume(Block) > 1024)
    refuse(K, "no device runs a block of " + toString(Block));
  if (K.MaxThreads && volume(Block) > volume(*K.MaxThreads))
    refuse(K, "a block of " + toString(Block) + " exceeds .maxntid " +
                  toString(*K.MaxThreads));
  if (K.RequiredThreads && Block != *K.RequiredThreads)
    refuse(K, "a block of " + toString(Block) + " differs from .reqntid " +
                  toString(*K.RequiredThreads));
}

uint64_t launch(const Kernel &K, Dim3 Grid, Dim3 Block,
                std::span<const std::byte> Parameters, GlobalMemory &Memory,
                uint64_t Seed, Permuted Fragment, uint32_t DynamicShared) {
  checkLaunch(K, Grid, Block);
  if (Parameters.size() != K.ParameterBytes)
    refuse(K, "it takes " + std::to_string(K.ParameterBytes) +
                  " bytes of parameters, not " +
                  std::to_string(Parameters.size()));
  return Launcher(K, Grid, Block, Parameters, Memory, Seed, Fragment,
                  DynamicShared)
      .run();
}

} // namespace ingot::ptx
