/// \file
/// How the replicas of one job reach one another.

#ifndef INGOT_RUNTIME_ENGINE_CORE_COMMUNICATOR_H
#define INGOT_RUNTIME_ENGINE_CORE_COMMUNICATOR_H

#include "runtime/abi/program.pb.h"
#include "runtime/support/Interval.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ingot::runtime {

/// A replica's place in its job.
struct Place {
  unsigned Rank = 0;
  unsigned Size = 1;
  /// Among the replicas on this host.
  unsigned LocalRank = 0;
  unsigned LocalSize = 1;
};

/// A Collective command whose slices are in host memory.
struct HostCollective {
  abi::Collective::Kind Kind;
  abi::ElementType Type;
  std::span<std::byte> Source;
  std::span<std::byte> Target;
  /// If set, it gets the time of the collective's end, before wait() returns.
  Instant *Ended = nullptr;
};

/// One thread of each replica makes the same calls in the same order, unless
/// stated otherwise.
///
/// There are two kinds of wait. An exchange between hosts waits for as long as
/// the others are alive, so that they may be slow to load or save. A step's
/// collectives wait for timeout() at most.
class Communicator {
public:
  virtual ~Communicator() = default;

  virtual const Place &place() const = 0;
  /// Whether this is the replica that writes files and tells the user.
  bool isFirst() const { return place().Rank == 0; }
  virtual std::chrono::duration<double> timeout() const = 0;

  /// Gives every replica the first one's \p Bytes.
  virtual void broadcast(std::span<std::byte> Bytes) = 0;
  /// Lays every replica's \p Own in \p All, by rank.
  virtual void allGather(std::span<const std::byte> Own,
                         std::span<std::byte> All) = 0;
  /// Whether any replica says \p Yes.
  virtual bool anyone(bool Yes) = 0;
  /// Gives replica \p To the \p Bytes of another, \p From. Only those two need
  /// to call it.
  virtual void relay(unsigned From, unsigned To,
                     std::span<std::byte> Bytes) = 0;

  /// Starts a collective, which goes on while the caller does other work.
  virtual void start(const HostCollective &Work) = 0;
  /// Lends the calling thread for a moment to the collectives that are running.
  /// Replicas need not match these calls.
  virtual void progress() = 0;
  /// Finishes the collectives that have started, but for the \p Spared latest.
  virtual void wait(size_t Spared) = 0;

  /// Reports an error and ends every replica with status 1, without unwinding.
  /// Any thread of any one replica may call it. Throwing an Error does the same
  /// once the stack has unwound.
  [[noreturn]] virtual void abort(std::string_view Message) = 0;

  /// What the message ends with, from now on, if the job ends other than by an
  /// error that the first replica throws. Replicas need not match these calls.
  virtual void setLastWords(const std::string &Text) {}
  /// If another replica is lost or fails, the first calls \p Rescue before the
  /// job ends, in place of the rest of a wait. That must exchange nothing.
  virtual void setRescue(const std::function<void()> &Rescue) {}

  /// Every replica's \p Own, by rank.
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  std::vector<T> gather(const T &Own) {
    std::vector<T> All(place().Size);
    allGather(std::as_bytes(std::span(&Own, 1)),
              std::as_writable_bytes(std::span(All)));
    return All;
  }
  std::vector<std::string> gatherText(std::string Own);

  /// Returns once every replica has come here.
  void barrier() { anyone(false); }
};

/// The job that is only this process.
Communicator &alone();

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CORE_COMMUNICATOR_H
