/// \file
/// A command list on the host's threads.

#ifndef INGOT_RUNTIME_ENGINE_CPU_CPULIST_H
#define INGOT_RUNTIME_ENGINE_CPU_CPULIST_H

#include "runtime/engine/core/Communicator.h"
#include "runtime/engine/core/Device.h"
#include "runtime/engine/cpu/ThreadPool.h"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

namespace ingot::runtime {

/// The commands of a list, or of a loop.
struct Sequence {
  struct Wait {
    size_t Spared;
  };
  using Step = std::variant<Launch, HostCollective, Wait, Moment *,
                            std::unique_ptr<Sequence>>;

  uint64_t Times = 1;
  std::vector<Step> Steps;
  /// The arguments that move with its turns, and by how many bytes.
  std::vector<std::pair<void **, int64_t>> Moves;

  void move(int64_t Turns) const {
    for (auto [Argument, Bytes] : Moves)
      *Argument = static_cast<std::byte *>(*Argument) + Turns * Bytes;
  }
};

class CpuList final : public PreparedList {
public:
  CpuList(ThreadPool &Pool, Communicator &Job)
      : Pool(Pool), Job(Job), Open{&Whole} {}

  void add(Sequence::Step Next) {
    Open.back()->Steps.push_back(std::move(Next));
  }
  void add(Launch Work, std::vector<void *> Arguments,
           const abi::Launch &Command) {
    std::vector<void *> &Own = Tables.emplace_back(std::move(Arguments));
    for (size_t I = 0; const abi::Slice &Slice : Command.arguments()) {
      for (size_t Depth = 0; int64_t Step : Slice.steps())
        Open.at(++Depth)->Moves.emplace_back(&Own[I], Step);
      ++I;
    }
    Work.Arguments = Own.data();
    add(Work);
  }

  void addMark(Moment &Noted, bool OfCollective) {
    Timed = true;
    if (OfCollective)
      std::get<HostCollective>(Open.back()->Steps.back()).Ended = &Noted.At;
    else
      add(&Noted);
  }

  void beginLoop(uint64_t Times) {
    auto Loop = std::make_unique<Sequence>();
    Loop->Times = Times;
    Sequence *Inner = Loop.get();
    add(std::move(Loop));
    Open.push_back(Inner);
  }
  void endLoop() { Open.pop_back(); }

  void run() override {
    KernelFloatMode Mode = Pool.enterFloatMode();
    Lent = {};
    run(Whole);
  }

private:
  void run(const Sequence &Loop) {
    for (uint64_t Turn = 0; Turn < Loop.Times; ++Turn) {
      Loop.move(Turn == 0 ? 0 : 1);
      for (const Sequence::Step &Next : Loop.Steps)
        std::visit([&](const auto &Step) { run(Step); }, Next);
    }
    Loop.move(std::min<int64_t>(1 - static_cast<int64_t>(Loop.Times), 0));
  }
  void run(const std::unique_ptr<Sequence> &Loop) { run(*Loop); }
  void run(const Launch &Work) {
    Pool.run(Work);
    if (Communicating)
      lend([&] { Job.progress(); });
  }
  void run(const HostCollective &Work) {
    lend([&] { Job.start(Work); });
    Communicating = true;
  }
  void run(Sequence::Wait For) {
    Job.wait(For.Spared);
    Communicating = For.Spared != 0;
  }
  void run(Moment *Noted) { *Noted = {now(), std::exchange(Lent, {})}; }

  void lend(const auto &Serve) {
    if (!Timed)
      return Serve();
    Instant Start = now();
    Serve();
    Lent += now() - Start;
  }

  ThreadPool &Pool;
  Communicator &Job;
  std::vector<std::vector<void *>> Tables;
  Sequence Whole;
  /// The list and the loops that are being added to.
  std::vector<Sequence *> Open;
  bool Timed = false, Communicating = false;
  Instant::duration Lent = {};
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_CPULIST_H
