#include "runtime/io/store/Workers.h"

#include "runtime/support/Error.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <thread>
#include <vector>

namespace ingot::runtime {

static std::stop_token &ownToken() {
  static thread_local std::stop_token Token;
  return Token;
}

void obey(std::stop_token Token) {
  ownToken() = std::move(Token);
  sched_param Priority{};
  ::sched_setscheduler(0, SCHED_BATCH, &Priority);
}

std::stop_token obeyedToken() { return ownToken(); }

void checkNotStopped() {
  if (ownToken().stop_requested())
    throw Error("the download was called off");
}

void pauseFor(std::chrono::milliseconds Time) {
  std::mutex Mutex;
  std::unique_lock Lock(Mutex);
  std::condition_variable_any().wait_for(Lock, ownToken(), Time,
                                         [] { return false; });
  checkNotStopped();
}

void forEachAtOnce(size_t Count, const std::function<void(size_t)> &Work,
                   size_t AtOnce) {
  if (Count == 1) {
    Work(0);
    return;
  }
  std::stop_source Stop;
  std::atomic<size_t> Next = 0;
  std::exception_ptr Failure;
  auto Run = [&] {
    obey(Stop.get_token());
    try {
      for (size_t I = Next++; I < Count && !Stop.stop_requested(); I = Next++)
        Work(I);
    } catch (...) {
      if (Stop.request_stop())
        Failure = std::current_exception();
    }
  };
  std::vector<std::jthread> Threads(std::min(Count, AtOnce));
  for (std::jthread &Thread : Threads)
    Thread = std::jthread(Run);
  Threads.clear();
  if (Failure)
    std::rethrow_exception(Failure);
}

} // namespace ingot::runtime
