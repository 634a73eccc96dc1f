/// \file
/// Threads that wait on the network, and how they are told to give up.

#ifndef INGOT_RUNTIME_STORE_WORKERS_H
#define INGOT_RUNTIME_STORE_WORKERS_H

#include <chrono>
#include <cstddef>
#include <functional>
#include <stop_token>

namespace ingot::runtime {

/// From now on, transfers and pauses on this thread throw once \p Token is set.
void obey(std::stop_token Token);

std::stop_token obeyedToken();

/// Throws if this thread has been told to stop.
void checkNotStopped();

void pauseFor(std::chrono::milliseconds Time);

/// Calls \p Work with each number below \p Count, on several threads. The first
/// failure stops the others, and is thrown.
void forEachAtOnce(size_t Count, const std::function<void(size_t)> &Work);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_STORE_WORKERS_H
