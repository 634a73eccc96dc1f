#include "test/simulator/libraries/driver/Scheduler.h"

#include "test/simulator/libraries/common/Refusal.h"

#include <cstring>

namespace ingot::sim {

static bool overlap(const PinnedEnd &A, const PinnedEnd &B) {
  return A.Block == B.Block &&
         A.Bytes.data() < B.Bytes.data() + B.Bytes.size() &&
         B.Bytes.data() < A.Bytes.data() + A.Bytes.size();
}

Scheduler::QueueId Scheduler::open() {
  for (QueueId Id = 0; Id < Queues.size(); ++Id) {
    Queue &Q = Queues[Id];
    if (!Q.Open && reached(Q.Tail)) {
      Q.Open = true;
      return Id;
    }
  }
  Queues.emplace_back();
  return Queues.size() - 1;
}

Clock Scheduler::everything() const {
  Clock All;
  for (const Queue &Q : Queues)
    All.merge(Q.Tail);
  return All;
}

void Scheduler::submit(QueueId Id, SharedWork New) {
  auto Use = PinnedUses.end();
  if (const std::optional<PinnedEnd> &End = New->Pinned) {
    Use = PinnedUses.insert(Use, {&*End, {}});
    if (End->IsTarget)
      poisonIfIdle(*End);
    else
      Use->Expected.assign(End->Bytes.begin(), End->Bytes.end());
  }
  Queue &Q = Queues[Id];
  Q.Tail.merge(Done);
  Q.Pending.push_back({std::move(New), Q.Tail, Use});
  Q.Tail.tick(Id);
}

void Scheduler::runUntil(const Clock &Point) {
  try {
    while (!reached(Point)) {
      std::vector<QueueId> Ready;
      for (QueueId Id = 0; Id < Queues.size(); ++Id)
        if (Done[Id] < Point[Id] && reached(Queues[Id].Pending.front().After))
          Ready.push_back(Id);
      runNext(Ready[Random() % Ready.size()]);
    }
  } catch (const Refusal<CUresult> &Fault) {
    Failure = Fault.Code;
    throw;
  }
}

bool Scheduler::poll(const Clock &Point) {
  if (!reached(Point) && Random() % 4 == 0)
    runUntil(Point);
  return reached(Point);
}

void Scheduler::runNext(QueueId Id) {
  Task T = std::move(Queues[Id].Pending.front());
  Queues[Id].Pending.pop_front();
  uint64_t Position = Done[Id];
  bool Watched =
      hasRivals(Id, Position) ||
      std::any_of(History.begin(), History.end(),
                  [&](const Past &P) { return T.After[P.Id] <= P.Position; });

  checkPinned(T);
  bool Counted = Counts.CountsBytes && !T.What->Kind.empty();
  Execution Run(Memory, T.What->Name, Random(), Watched || Counted);
  T.What->Run(Run);
  if (Counted)
    Counts.count("bytes_moved", Run.countMoved());
  if (Watched) {
    Past New{T.What, Id, Position, Run.footprint(T.What->Declared)};
    checkRaces(New, T.After);
    History.push_back(std::move(New));
  }
  retirePinned(T);
  Done.tick(Id);
  History.remove_if(
      [&](const Past &P) { return !hasRivals(P.Id, P.Position); });
}

/// Whether some pending task is not ordered after the one given.
bool Scheduler::hasRivals(QueueId Id, uint64_t Position) const {
  return std::any_of(Queues.begin(), Queues.end(), [&](const Queue &Q) {
    return !Q.Pending.empty() && Q.Pending.front().After[Id] <= Position;
  });
}

void Scheduler::checkRaces(const Past &New, const Clock &After) const {
  auto Check = [&](const Work &Other, const Footprint &Touched) {
    if (std::optional<uint64_t> Byte = New.Touched.conflict(Touched))
      refuse(CUDA_ERROR_LAUNCH_FAILED, "missing stream wait: ", New.What->Name,
             " and ", Other.Name, " both touch ", Hex{*Byte},
             ", one of them writes it, and nothing orders their streams");
  };
  for (const Past &P : History)
    if (After[P.Id] <= P.Position)
      Check(*P.What, P.Touched);
  // A pending copy's ranges are known, so that race need not wait to be found.
  for (const Queue &Q : Queues)
    for (const Task &T : Q.Pending) {
      if (T.After[New.Id] > New.Position)
        break;
      Check(*T.What, T.What->Declared);
    }
}

void Scheduler::checkPinned(const Task &T) const {
  const std::optional<PinnedEnd> &End = T.What->Pinned;
  if (!End)
    return;
  const void *Start = End->Bytes.data();
  if (End->Block->Freed)
    refuse(CUDA_ERROR_ILLEGAL_ADDRESS, T.What->Name, ": the pinned buffer at ",
           Start, " has been freed");
  const std::vector<std::byte> &Expected = T.Use->Expected;
  if (!Expected.empty() &&
      std::memcmp(Expected.data(), Start, Expected.size()) != 0)
    refuse(CUDA_ERROR_LAUNCH_FAILED, T.What->Name, ": the pinned buffer at ",
           Start, " changed while its copy was pending");
}

void Scheduler::retirePinned(const Task &T) {
  const std::optional<PinnedEnd> &End = T.What->Pinned;
  if (!End)
    return;
  PinnedUses.erase(T.Use);
  for (PinnedUse &Other : PinnedUses) {
    if (!overlap(*End, *Other.End))
      continue;
    if (Other.End->IsTarget)
      poisonIfIdle(*Other.End);
    else if (End->IsTarget)
      Other.Expected.clear();
  }
}

/// A pending copy may overwrite its target at any time, so the host must not
/// find a value there. Another copy may still need that value, though.
void Scheduler::poisonIfIdle(const PinnedEnd &Target) const {
  for (const PinnedUse &Other : PinnedUses)
    if (!Other.End->IsTarget && overlap(Target, *Other.End))
      return;
  std::fill(Target.Bytes.begin(), Target.Bytes.end(), Poison);
}

} // namespace ingot::sim
