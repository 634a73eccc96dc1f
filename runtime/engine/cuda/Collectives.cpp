#include "runtime/engine/cuda/Collectives.h"

#include "runtime/support/Error.h"

#include <exception>
#include <thread>
#include <utility>

namespace ingot::runtime::cuda {

Collectives::Collectives(const Driver &Cu, Communicator &Job, Watchdog &Guard)
    : Guard(Guard), Replicas(Job.place().Size) {
  // That works if only a variable hides them, and not if a cgroup does.
  if (Cu.listChips().size() < Job.place().LocalSize)
    Library.Advice =
        "this replica cannot see its neighbours' GPUs, which NCCL needs to "
        "reach them directly; under Slurm, ask for --gpus-per-node and "
        "--gpu-bind=none in place of --gpus-per-task";
  nccl::UniqueId Id{};
  if (Job.isFirst())
    Library.GetUniqueId(&Id);
  // Unlike a broadcast, this keeps a slow start out of the timeout.
  Id = Job.gather(Id).front();

  // Only a communicator that does not block can be aborted safely.
  nccl::Config Config{.Blocking = 0};
  nccl::Result Outcome = Library.CommInitRankConfig.attempt(
      &Handle, Replicas, Id, Job.place().Rank, &Config);
  if (Outcome != nccl::Result::InProgress)
    Library.CommInitRankConfig.check(Outcome);

  auto Poll = [this]() -> std::string {
    nccl::Result Now = state();
    if (Now == nccl::Result::Success || Now == nccl::Result::InProgress)
      return {};
    return "NCCL failed between the replicas: " +
           Library.describe(static_cast<unsigned>(Now));
  };
  try {
    Watchdog::Hooks Given{Poll, nullptr,
                          [&Job](std::string_view Why) { Job.abort(Why); }};
    if (Library.version() >= nccl::FirstWithSafeAbort)
      Given.Abort = [this] { Library.CommAbort.cleanUp(Handle); };
    Guard.start(Job.timeout(), std::move(Given));
    Guard.expectPeers();
    Guard.watchUntil(Guard.mark(),
                     [&] { settle("connecting the replicas", Outcome); });
  } catch (...) {
    abort();
    throw;
  }
}

Collectives::~Collectives() {
  // After a failure, the others may never come to finalize theirs.
  if (std::uncaught_exceptions() != 0) {
    abort();
    return;
  }
  try {
    Guard.expectPeers();
    Guard.watch([&] {
      settle("ncclCommFinalize", Guard.exclusively([&] {
        return Library.CommFinalize.attempt(Handle);
      }));
    });
  } catch (const std::exception &) {
    // All work is done, or its failure has been thrown before.
    abort();
    return;
  }
  if (!Guard.stop())
    Library.CommDestroy.cleanUp(Handle);
}

void Collectives::abort() {
  if (!Guard.stop())
    Library.CommAbort.cleanUp(Handle);
}

nccl::Result Collectives::state() const {
  nccl::Result State = nccl::Result::Success;
  nccl::Result Outcome = Library.CommGetAsyncError.attempt(Handle, &State);
  return Outcome == nccl::Result::Success ? State : Outcome;
}

void Collectives::settle(std::string_view Action, nccl::Result Outcome) {
  // Queueing takes microseconds, and connecting may take seconds.
  constexpr int EagerPolls = 1000;
  for (int64_t Polls = 0; Outcome == nccl::Result::InProgress; ++Polls) {
    if (Polls < EagerPolls)
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    Outcome = Guard.exclusively([&] { return state(); });
  }
  if (Outcome != nccl::Result::Success)
    Library.fail(Action, static_cast<unsigned>(Outcome));
}

Collectives::Call Collectives::resolve(const Memory &Arenas,
                                       const abi::Collective &Command) const {
  Region Source{Arenas.locate(Command.source()), Command.source().bytes()};
  Region Target{Arenas.locate(Command.target()), Command.target().bytes()};
  bool Gathers = Command.kind() == abi::Collective::ALL_GATHER;
  auto [Small, Large] =
      Gathers ? std::pair(Source, Target) : std::pair(Target, Source);
  // NCCL's in-place forms need an offset that differs from rank to rank.
  bool Fits = Command.kind() == abi::Collective::ALL_REDUCE
                  ? Small.Start == Large.Start && Small.Bytes == Large.Bytes
                  : Small.Bytes * Replicas == Large.Bytes &&
                        (Small.Start + Small.Bytes <= Large.Start ||
                         Large.Start + Large.Bytes <= Small.Start);
  if (!Fits)
    throw Error("invalid program: a collective's slices overlap wrongly, or "
                "do not suit {} replicas",
                Replicas);

  auto Of = [&](nccl::Type Element, size_t Bytes) {
    return Call{Command.kind(), Source.Start, Target.Start, Small.Bytes / Bytes,
                Element};
  };
  if (Gathers)
    return Of(nccl::Type::U8, 1);
  if (Command.type() == abi::F32)
    return Of(nccl::Type::F32, sizeof(float));
  if (Command.type() == abi::I64)
    return Of(nccl::Type::I64, sizeof(int64_t));
  throw Error("invalid program: a collective sums neither f32 nor i64");
}

nccl::Result Collectives::issue(const Call &Work, Stream Side) const {
  void *Source = asPointer(Work.Source);
  void *Target = asPointer(Work.Target);
  if (Work.Kind == abi::Collective::ALL_GATHER)
    return Library.AllGather.attempt(Source, Target, Work.Count, Work.Element,
                                     Handle, Side);
  const auto &Sum = Work.Kind == abi::Collective::ALL_REDUCE
                        ? Library.AllReduce
                        : Library.ReduceScatter;
  return Sum.attempt(Source, Target, Work.Count, Work.Element,
                     nccl::Operator::Sum, Handle, Side);
}

// The work is on the stream only once the call has settled.
void Collectives::enqueue(const Call &Work, Stream Side) {
  settle("starting a collective",
         Guard.exclusively([&] { return issue(Work, Side); }));
}

} // namespace ingot::runtime::cuda
