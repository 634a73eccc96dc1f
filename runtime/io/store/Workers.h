/// \file
/// Threads that wait on the network, and how they are told to give up.

#ifndef INGOT_RUNTIME_IO_STORE_WORKERS_H
#define INGOT_RUNTIME_IO_STORE_WORKERS_H

#include <chrono>
#include <cstddef>
#include <functional>
#include <stop_token>

namespace ingot::runtime {

/// Makes this a background thread. Its transfers and pauses throw once \p Token
/// is set, and it never takes the core of a thread that wakes it.
void obey(std::stop_token Token);

std::stop_token obeyedToken();

/// Throws if this thread has been told to stop.
void checkNotStopped();

void pauseFor(std::chrono::milliseconds Time);

inline constexpr size_t RequestsAtOnce = 16;

/// Calls \p Work with each number below \p Count, on several threads. The first
/// failure stops the others, and is thrown.
void forEachAtOnce(size_t Count, const std::function<void(size_t)> &Work,
                   size_t AtOnce = RequestsAtOnce);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_WORKERS_H
