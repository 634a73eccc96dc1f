#include "runtime/io/store/Lookahead.h"

#include "runtime/io/store/Origin.h"
#include "runtime/io/store/Workers.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

namespace ingot::runtime {

static constexpr size_t WholeAtOnce = 4;
/// Most of the time for a part of an object is that of asking for it.
static constexpr size_t PartsAtOnce = 16;
static constexpr size_t MostAhead = 256;

static std::atomic<uint64_t> &bytesAhead() {
  static constinit std::atomic<uint64_t> Bytes = 0;
  return Bytes;
}

/// An object that is being loaded or waits to be taken.
struct Lookahead::Slot {
  Slot() = default;
  Slot(const Slot &) = delete;
  Slot &operator=(const Slot &) = delete;
  ~Slot() { count(0); }

  void count(uint64_t Bytes) {
    bytesAhead() += Bytes - std::exchange(Counted, Bytes);
  }

  uint64_t Counted = 0;
  bool Done = false;
  SharedBytes Content;
  std::exception_ptr Failure;
};

Lookahead::~Lookahead() {
  for (std::jthread &Thread : Threads)
    Thread.request_stop();
}

void Lookahead::announce(std::span<const Wish> Order) {
  std::deque<Mention> Mentions;
  std::set<std::string> Keys;
  size_t AtOnce = WholeAtOnce;
  for (const Wish &Next : Order) {
    Mentions.push_back({Next, cacheKey(Next.Wanted)});
    Keys.insert(Mentions.back().Key);
    if (Next.Wanted.Part)
      AtOnce = PartsAtOnce;
  }

  std::scoped_lock Lock(Mutex);
  Coming = std::move(Mentions);
  std::erase_if(Slots,
                [&](const auto &Held) { return !Keys.contains(Held.first); });
  while (Threads.size() < std::min(AtOnce, Coming.size()))
    Threads.emplace_back([this](const std::stop_token &Stop) { work(Stop); });
  Changed.notify_all();
}

const Lookahead::Mention *Lookahead::next() const {
  // The reach grows with use, so that what the first step needs does not share
  // the network with much that it does not.
  size_t Reach = std::clamp(Taken / 4, Threads.size(), MostAhead);
  for (size_t I = 0; I < std::min(Reach, Coming.size()); ++I) {
    if (Slots.contains(Coming[I].Key))
      continue;
    return bytesAhead() + Coming[I].Bytes <= Budget ? &Coming[I] : nullptr;
  }
  return nullptr;
}

void Lookahead::work(const std::stop_token &Stop) {
  obey(Stop);
  std::unique_lock Lock(Mutex);
  for (;;) {
    const Mention *Next = nullptr;
    Changed.wait(Lock, Stop, [&] { return (Next = next()) != nullptr; });
    if (Stop.stop_requested())
      return;
    Object Wanted = Next->Wanted;
    std::shared_ptr<Slot> Mine = Slots[Next->Key] = std::make_shared<Slot>();
    Mine->count(Next->Bytes);
    Lock.unlock();
    try {
      Mine->Content = Load(Wanted);
      Mine->count(Mine->Content.Bytes.size());
    } catch (...) {
      Mine->Failure = std::current_exception();
    }
    Lock.lock();
    Mine->Done = true;
    Changed.notify_all();
  }
}

SharedBytes Lookahead::take(const Object &Wanted) {
  std::string Key = cacheKey(Wanted);
  std::unique_lock Lock(Mutex);
  std::shared_ptr<Slot> Mine;
  if (auto Found = Slots.find(Key); Found != Slots.end()) {
    Mine = Found->second;
    Changed.wait(Lock, obeyedToken(), [&] { return Mine->Done; });
    checkNotStopped();
    Slots.erase(Key);
    Mine->count(0);
  }
  if (auto First = std::ranges::find(Coming, Key, &Mention::Key);
      First != Coming.end())
    Coming.erase(First);
  ++Taken;
  Changed.notify_all();
  Lock.unlock();

  if (!Mine)
    return Load(Wanted);
  if (Mine->Failure)
    std::rethrow_exception(Mine->Failure);
  return Mine->Content;
}

} // namespace ingot::runtime
