/// \file
/// The ranks of one communicator, which are processes that share memory.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_NCCL_CLIQUE_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_NCCL_CLIQUE_H

#include "runtime/engine/cuda/NcclApi.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ingot::sim {

namespace nccl = runtime::nccl;

/// What a rank shows the others. Only its owner writes it.
struct Seat {
  static constexpr size_t WindowBytes = 1 << 18;

  /// How many meetings the rank has come to. Joining is the first.
  std::atomic<uint64_t> Meetings;
  int Ranks;
  std::array<char, 16> Gpu;
  /// The collective that it is in, in words.
  std::array<char, 128> Call;
  alignas(8) std::array<std::byte, WindowBytes> Window;
};

/// One rank's membership. Methods throw a Refusal of NCCL's status.
class Clique {
public:
  static constexpr int MostRanks = 64;

  /// It is valid while the calling process lives, as a real one is.
  static nccl::UniqueId makeId();

  /// Takes a seat, and does not wait for the others.
  Clique(const nccl::UniqueId &Id, int Rank, int Ranks,
         const std::array<char, 16> &Gpu);
  Clique(const Clique &) = delete;
  Clique &operator=(const Clique &) = delete;
  ~Clique();

  int rank() const { return Rank; }
  int size() const { return Ranks; }
  Seat &seat(int Owner) const { return Seats[Owner]; }

  /// Whether all have joined. Refuses ranks that disagree or share a GPU.
  bool isComplete() const;

  /// Waits until every rank has come as far. If one is gone, it sets
  /// hasLostPeer() and waits on, as a real kernel would: only leave() ends the
  /// wait then, and the result is false.
  bool meet();
  bool hasLostPeer() const { return LostPeer; }
  /// May be called from any thread.
  void leave();

private:
  bool isPresent(int Other) const;

  int Rank, Ranks;
  int File = -1;
  Seat *Seats = nullptr;
  std::atomic<bool> Left = false, LostPeer = false;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_NCCL_CLIQUE_H
