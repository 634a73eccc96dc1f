/// \file
/// Keeps a pool's threads on different cores.

#ifndef INGOT_RUNTIME_ENGINE_CPU_AFFINITY_H
#define INGOT_RUNTIME_ENGINE_CPU_AFFINITY_H

#include <span>
#include <thread>
#include <vector>

namespace ingot::runtime {

/// A scheduler may wake a worker on its waker's core, and leave the two there
/// for seconds while another core idles. So a pool that has a thread for every
/// core that it may use binds each worker to one. The calling thread stays free
/// to escape a busy core; a worker that it lands on takes the core that it
/// left. Smaller and larger pools are left to the scheduler.
class Affinity {
public:
  Affinity() = default;
  explicit Affinity(std::span<std::thread> Workers);

  /// Call from the launching thread. It makes a system call only if that thread
  /// has moved.
  void followCaller();

private:
  struct Binding {
    std::thread::native_handle_type Worker;
    int Core;
  };

  std::vector<Binding> Bindings;
  int CallerCore = -1;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_AFFINITY_H
