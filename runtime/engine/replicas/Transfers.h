/// \file
/// A step's collectives, on Open MPI.

#ifndef INGOT_RUNTIME_ENGINE_REPLICAS_TRANSFERS_H
#define INGOT_RUNTIME_ENGINE_REPLICAS_TRANSFERS_H

#include "runtime/engine/core/Communicator.h"
#include "runtime/engine/cpu/Pages.h"
#include "runtime/engine/replicas/MpiApi.h"

#include <array>
#include <vector>

namespace ingot::runtime {

/// Hands collectives to MPI in pieces, in order and a few at a time. So scratch
/// memory does not grow with a bucket, no count overflows an int, and one
/// piece's handshakes hide behind another's bytes. One thread may use it at a
/// time.
class Transfers {
public:
  static constexpr size_t PieceBytes = size_t{1} << 20;
  static constexpr size_t PiecesAtOnce = 4;

  /// Nothing else may use \p Group.
  Transfers(const MpiApi &Mpi, MPI_Comm Group, const Place &Here);

  void add(const HostCollective &Work);
  /// How many have been added and have not ended. They end in order.
  size_t running() const { return Running; }
  /// Does what can be done without waiting. True if a piece has finished.
  bool advance();

private:
  struct Piece {
    HostCollective Work{};
    /// Within the buffer of an all-reduce, or else within each share.
    size_t Offset = 0;
    size_t Bytes = 0;
    std::byte *Staging = nullptr;
    MPI_Request Request = nullptr;
    /// The piece's bytes in one share, followed by a gap up to the next.
    MPI_Datatype Strided = nullptr;
  };

  void beginPieces();
  void begin(Piece &Next);
  void end(Piece &Done);

  const MpiApi &Mpi;
  MPI_Comm Group;
  Place Here;
  Pages Scratch;

  std::vector<HostCollective> Queue;
  /// Where in the queue the next piece starts.
  size_t NextWork = 0;
  size_t NextOffset = 0;
  size_t Running = 0;

  /// A ring, indexed by the two counts.
  std::array<Piece, PiecesAtOnce> Pieces;
  uint64_t Begun = 0;
  uint64_t Ended = 0;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_REPLICAS_TRANSFERS_H
