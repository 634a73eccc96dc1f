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
class Lookahead {
public:
  /// May also convert the object. Several threads call it at once.
  using Loader = std::function<SharedBytes(const Object &)>;

  /// An object, and the room that it will take once it is loaded.
  struct Wish {
    Object Wanted;
    uint64_t Bytes;
  };

  /// It loads more while all look-aheads of the process together hold less
  /// than \p Budget.
  Lookahead(Loader Load, uint64_t Budget)
      : Load(std::move(Load)), Budget(Budget) {}
  /// Calls off the downloads under way; a later one goes on from their end.
  ~Lookahead();

  /// The objects that take() will be asked for next, soonest first. It replaces
  /// the last announcement, and lets go of what is no longer in it.
  void announce(std::span<const Wish> Order);

  /// What the loader gives, or throws, for \p Wanted, announced or not. Strikes
  /// its first mention from the announcement.
  SharedBytes take(const Object &Wanted);

private:
  struct Slot;
  struct Mention : Wish {
    std::string Key;
  };

  void work(const std::stop_token &Stop);
  /// The first object that is not being loaded, if it may be by now.
  const Mention *next() const;

  Loader Load;
  uint64_t Budget;
  std::mutex Mutex;
  std::condition_variable_any Changed;
  std::deque<Mention> Coming;
  std::map<std::string, std::shared_ptr<Slot>> Slots;
  size_t Taken = 0;
  std::vector<std::jthread> Threads;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_LOOKAHEAD_H
