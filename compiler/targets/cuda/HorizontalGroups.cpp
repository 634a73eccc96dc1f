/// \file
/// A task moves only to join one that stays where it is. First those that need
/// no matmul, such as the casts of weights, rise as far as they can. Then the
/// others sink, which gathers the last stages of reductions and the updates.
/// Either makes temporaries live longer, and that is what stops them.

#include "compiler/targets/cuda/HorizontalGroups.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <numeric>

using namespace ingot;

/// The arena may grow by one part in this many, and what it holds beside a
/// library's workspace by one in the second number.
static constexpr int64_t SlackParts = 64, SlackPartsOfTensors = 16;
/// A collective should run beside the matmuls that follow, so what it waits
/// for sinks by no more than one part in this many of the list.
static constexpr unsigned DelayParts = 12;
/// No task moves past more places, which keeps the search linear. A longer list
/// pays for that with one launch in this many.
static constexpr unsigned Reach = 2048;

int64_t ingot::measureArena(llvm::ArrayRef<Buffer> Buffers) {
  std::vector<Buffer> Placed = Buffers;
  return packBuffers(Placed);
}

namespace {

/// Any move may add Slack to what is live. More is allowed where it does not
/// keep activations from the backward pass: up to the room for its direction.
struct Limits {
  int64_t RoomToRise, RoomToSink, Slack;
};

class Mover {
public:
  Mover(const TaskList &List, Limits Allowed);

  void riseAll();
  void sinkAll();

  std::vector<unsigned> Places;
  std::vector<Buffer> Buffers;

private:
  void rise(unsigned Id, unsigned Earliest);
  void sink(unsigned Id, unsigned Deadline);
  void move(unsigned Id, unsigned Place);
  void shift(unsigned From, unsigned To, int64_t Bytes);
  int64_t countCreated(unsigned Id) const;
  bool canJoin(unsigned Id, unsigned Place) const {
    return Places[Place] == Place && Tasks[Place].Kind == Tasks[Id].Kind;
  }

  llvm::ArrayRef<Task> Tasks;
  Limits Allowed;
  /// The bytes that are live at each place, now and before any task sank.
  std::vector<int64_t> Live, Unsunk;
  /// For each temporary, the tasks that read it.
  std::vector<llvm::SmallVector<unsigned>> Readers;
  /// Whether each task has joined another, or been joined.
  std::vector<bool> Joined;
  /// The place after the last task that cannot move.
  unsigned Tail = 0;
};

} // namespace

Mover::Mover(const TaskList &List, Limits Allowed)
    : Buffers(List.Buffers), Tasks(List.Tasks), Allowed(Allowed),
      Live(Tasks.size() + 1), Readers(Buffers.size()), Joined(Tasks.size()) {
  for (const Buffer &Span : Buffers) {
    Live[Span.First] += Span.Bytes;
    Live[Span.Last + 1] -= Span.Bytes;
  }
  std::partial_sum(Live.begin(), Live.end(), Live.begin());
  for (auto [Id, Each] : llvm::enumerate(Tasks)) {
    Places.push_back(Id);
    for (unsigned Read : Each.Reads)
      Readers[Read].push_back(Id);
    if (!Each.Kind)
      Tail = Id + 1;
  }
}

/// Moves the place before which \p Bytes are live.
void Mover::shift(unsigned From, unsigned To, int64_t Bytes) {
  for (unsigned Place = std::min(From, To); Place < std::max(From, To); ++Place)
    Live[Place] += From < To ? Bytes : -Bytes;
}

int64_t Mover::countCreated(unsigned Id) const {
  int64_t Bytes = 0;
  for (unsigned Created : Tasks[Id].Creates)
    Bytes += Buffers[Created].Bytes;
  return Bytes;
}

void Mover::move(unsigned Id, unsigned Place) {
  if (Place == Id)
    return;
  Places[Id] = Place;
  Joined[Id] = Joined[Place] = true;
  auto Respan = [&](unsigned Number, unsigned First) {
    Buffer &Span = Buffers[Number];
    unsigned Last = std::max(Span.Last, Place);
    // Only the last to touch it can shorten its life.
    if (Span.Last == Id) {
      Last = First;
      for (unsigned Reader : Readers[Number])
        Last = std::max(Last, Places[Reader]);
    }
    shift(std::exchange(Span.First, First), First, -Span.Bytes);
    shift(std::exchange(Span.Last, Last) + 1, Last + 1, Span.Bytes);
  };
  for (unsigned Created : Tasks[Id].Creates)
    Respan(Created, Place);
  for (unsigned Read : Tasks[Id].Reads)
    Respan(Read, Buffers[Read].First);
}

void Mover::rise(unsigned Id, unsigned Earliest) {
  int64_t Created = countCreated(Id);
  unsigned Best = Id;
  for (unsigned Place = Id; Place-- > Earliest;) {
    if (Live[Place] + Created >
        std::max(Allowed.RoomToRise, Unsunk[Place] + Allowed.Slack))
      break;
    if (canJoin(Id, Place))
      Best = Place;
  }
  move(Id, Best);
}

void Mover::riseAll() {
  Unsunk = Live;
  std::vector<bool> Free(Tasks.size());
  for (auto [Id, Each] : llvm::enumerate(Tasks)) {
    Free[Id] = Each.Kind && llvm::all_of(Each.Follows, [&](unsigned Earlier) {
                 return Free[Earlier];
               });
    if (!Free[Id])
      continue;
    unsigned Earliest = Id - std::min<size_t>(Id, Reach);
    for (unsigned Earlier : Each.Follows)
      Earliest = std::max(Earliest, Places[Earlier] + 1);
    rise(Id, Earliest);
  }
}

void Mover::sink(unsigned Id, unsigned Deadline) {
  // What it reads, with the first to die last.
  llvm::SmallVector<Buffer> Living;
  for (unsigned Read : Tasks[Id].Reads)
    Living.push_back(Buffers[Read]);
  llvm::sort(Living,
             [](const Buffer &L, const Buffer &R) { return L.Last > R.Last; });

  int64_t Created = countCreated(Id), Kept = 0, Slack = Allowed.Slack;
  int64_t Ceiling = Id < Tail ? 0 : Allowed.RoomToSink;
  unsigned Best = Id;
  for (unsigned Place = Id + 1; Place < Deadline; ++Place) {
    while (!Living.empty() && Living.back().Last < Place)
      Kept += Living.pop_back_val().Bytes;
    // Some of the slack is saved for the many tasks that need next to none.
    int64_t Share = Kept <= Slack / 256 ? Slack : Slack / 4 * 3;
    int64_t Excess =
        Live[Place] + Kept - std::max(Ceiling, Unsunk[Place] + Share);
    if (Excess <= 0 && canJoin(Id, Place))
      Best = Place;
    // Its results do not exist yet at the places that it passes.
    if (Excess > Created)
      break;
  }
  move(Id, Best);
}

void Mover::sinkAll() {
  Unsunk = Live;
  unsigned End = Tasks.size();
  std::vector<unsigned> Deadlines(End, End);
  for (unsigned Id = End; Id-- > 0;) {
    const Task &Each = Tasks[Id];
    bool IsUrgent = Each.IsAwaited && Id < Tail;
    if (Each.Kind && !Joined[Id])
      sink(Id, std::min({Deadlines[Id], Id + Reach,
                         IsUrgent ? Id + End / DelayParts : End}));
    for (unsigned Earlier : Each.Follows)
      Deadlines[Earlier] = std::min(Deadlines[Earlier], Places[Id]);
  }
}

/// Gaps make an arena larger than what is live, and the more so the longer it
/// is nearly full. So only packing it shows how much room there is.
std::vector<unsigned> ingot::findHorizontalGroups(const TaskList &List,
                                                  int64_t ArenaBytes) {
  // Nothing reads a workspace.
  int64_t Workspace = 0;
  for (const Buffer &Each : List.Buffers)
    if (Each.First == Each.Last)
      Workspace = std::max(Workspace, Each.Bytes);
  int64_t Slack = std::min(ArenaBytes / SlackParts,
                           (ArenaBytes - Workspace) / SlackPartsOfTensors);
  int64_t Most = ArenaBytes / 4 * 3;
  for (Limits Allowed : {Limits{ArenaBytes, ArenaBytes, Slack},
                         {Most, Most, Slack},
                         {0, Most, Slack},
                         {0, Most, Slack / 4},
                         {0, 0, Slack / 4},
                         {0, 0, Slack / 16},
                         {0, 0, 0}}) {
    Mover Plan(List, Allowed);
    Plan.riseAll();
    Plan.sinkAll();
    if (packBuffers(Plan.Buffers) <= ArenaBytes + Slack)
      return std::move(Plan.Places);
  }
  return Mover(List, {}).Places;
}
