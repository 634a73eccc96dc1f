#include "test/simulator/libraries/driver/Graph.h"

namespace ingot::sim {

void Graph::append(size_t Lane, SharedWork New) {
  Nodes.push_back({std::move(New), Lane, Tails[Lane]});
  Tails[Lane].tick(Lane);
}

bool Graph::isJoined() const {
  return std::all_of(Tails.begin(), Tails.end(),
                     [&](const Clock &Tail) { return Tails[0].covers(Tail); });
}

std::vector<Graph::Record> Graph::replay(Scheduler &Tasks,
                                         Scheduler::QueueId Origin) const {
  Clock Start = Tasks.tail(Origin);
  std::vector<Scheduler::QueueId> Queues = {Origin};
  while (Queues.size() < Tails.size()) {
    Queues.push_back(Tasks.open());
    Tasks.orderAfter(Queues.back(), Tasks.tail(Origin));
  }

  // For each lane, the scheduler's clock after each of its nodes.
  std::vector<std::vector<Clock>> Stamps(Queues.size());
  for (const Node &N : Nodes) {
    Scheduler::QueueId Id = Queues[N.Lane];
    for (size_t Lane = 0; Lane < Queues.size(); ++Lane)
      if (N.After[Lane] != 0)
        Tasks.orderAfter(Id, Stamps[Lane][N.After[Lane] - 1]);
    Tasks.submit(Id, N.What);
    Stamps[N.Lane].push_back(Tasks.tail(Id));
  }

  for (size_t Lane = 1; Lane < Queues.size(); ++Lane) {
    Tasks.orderAfter(Origin, Tasks.tail(Queues[Lane]));
    Tasks.close(Queues[Lane]);
  }

  std::vector<Record> Reached;
  for (const auto &[Marker, After] : Records) {
    Clock &Point = Reached.emplace_back(Marker, Start).second;
    for (size_t Lane = 0; Lane < Queues.size(); ++Lane)
      if (After[Lane] != 0)
        Point.merge(Stamps[Lane][After[Lane] - 1]);
  }
  return Reached;
}

} // namespace ingot::sim
