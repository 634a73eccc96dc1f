/// \file
/// Fetches objects before they are needed.

#ifndef INGOT_RUNTIME_IO_STORE_LOOKAHEAD_H
#define INGOT_RUNTIME_IO_STORE_LOOKAHEAD_H

#include "runtime/io/store/Store.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

namespace ingot::runtime {

/// Loads objects on threads of its own, in the order announced, and keeps them
/// pinned until they are taken. It changes when bytes arrive, and nothing else.
/// All look-aheads of a process together hold at most a third of the cache.
class Lookahead {
public:
  /// May also convert the object. Several threads call it at once.
  using Loader = std::function<SharedBytes(const Object &)>;

  explicit Lookahead(Loader Load = pin) : Load(std::move(Load)) {}
  /// Calls off the downloads under way; a later one goes on from their end.
  ~Lookahead();

  /// The objects that take() will be asked for next, soonest first. It replaces
  /// the last announcement, and lets go of what is no longer in it.
  void announce(std::span<const Object> Order);

  /// What the loader gives, or throws, for \p Wanted, announced or not. Strikes
  /// its first mention from the announcement.
  SharedBytes take(const Object &Wanted);

private:
  struct Slot;
  struct Mention {
    std::string Key;
    Object Wanted;
  };

  void work(const std::stop_token &Stop);
  /// The first object that is not being loaded, if it may be by now.
  const Mention *next() const;

  Loader Load;
  std::mutex Mutex;
  std::condition_variable_any Changed;
  std::deque<Mention> Coming;
  std::map<std::string, std::shared_ptr<Slot>> Slots;
  uint64_t Budget = UINT64_MAX;
  size_t Taken = 0;
  std::vector<std::jthread> Threads;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_LOOKAHEAD_H
