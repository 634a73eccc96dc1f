#include "runtime/engine/replicas/Transfers.h"

#include "runtime/abi/Collectives.h"
#include "runtime/engine/cpu/Processor.h"

#include <algorithm>
#include <cstring>

namespace ingot::runtime {

static constexpr size_t StagingBytes =
    Transfers::PieceBytes * Transfers::PiecesAtOnce;
// Open MPI may allocate as much again for the pieces that it has.
static_assert(2 * StagingBytes <= abi::MpiScratchBytes);

static size_t shareBytes(const HostCollective &Work) {
  return std::min(Work.Source.size(), Work.Target.size());
}

Transfers::Transfers(const MpiApi &Mpi, MPI_Comm Group, const Place &Here)
    : Mpi(Mpi), Group(Group), Here(Here), Scratch(StagingBytes, "collectives") {
  for (size_t I = 0; I < Pieces.size(); ++I)
    Pieces[I].Staging = &Scratch.bytes()[I * PieceBytes];
}

void Transfers::add(const HostCollective &Work) {
  if (shareBytes(Work) == 0)
    return;
  Queue.push_back(Work);
  ++Running;
  beginPieces();
}

bool Transfers::advance() {
  // Sums must not depend on which thread makes them.
  KernelFloatMode Mode;
  uint64_t Before = Ended;
  while (Ended < Begun && Mpi.isDone(Pieces[Ended % Pieces.size()].Request)) {
    end(Pieces[Ended++ % Pieces.size()]);
    beginPieces();
  }
  if (Ended == Begun) {
    Queue.clear();
    NextWork = 0;
  }
  return Ended != Before;
}

void Transfers::beginPieces() {
  while (NextWork < Queue.size() && Begun - Ended < Pieces.size()) {
    Piece &Next = Pieces[Begun++ % Pieces.size()];
    Next.Work = Queue[NextWork];
    size_t Most = PieceBytes;
    if (Next.Work.Kind != abi::Collective::ALL_REDUCE)
      Most = Most / Here.Size / sizeof(int64_t) * sizeof(int64_t);
    Next.Offset = NextOffset;
    Next.Bytes = std::min(Most, shareBytes(Next.Work) - NextOffset);
    NextOffset += Next.Bytes;
    if (NextOffset == shareBytes(Next.Work)) {
      ++NextWork;
      NextOffset = 0;
    }
    begin(Next);
  }
}

void Transfers::begin(Piece &Next) {
  const HostCollective &Work = Next.Work;
  std::byte *Source = &Work.Source[Next.Offset];
  std::byte *Target = &Work.Target[Next.Offset];
  auto Bytes = static_cast<int>(Next.Bytes);
  if (Work.Kind == abi::Collective::ALL_REDUCE) {
    // Open MPI's ring does not work in place.
    std::memcpy(Next.Staging, Source, Next.Bytes);
    bool Floats = Work.Type == abi::F32;
    Mpi.Iallreduce(Next.Staging, Target,
                   Bytes / (Floats ? sizeof(float) : sizeof(int64_t)),
                   Floats ? Mpi.Float : Mpi.Int64, Mpi.Sum, Group,
                   &Next.Request);
    return;
  }

  MPI_Datatype Dense = nullptr;
  Mpi.TypeContiguous(Bytes, Mpi.Byte, &Dense);
  Mpi.TypeCreateResized(Dense, 0, shareBytes(Work), &Next.Strided);
  Mpi.TypeCommit(&Next.Strided);
  Mpi.TypeFree(&Dense);
  if (Work.Kind == abi::Collective::REDUCE_SCATTER) {
    // Open MPI's own reduce-scatter sends everything through the first replica.
    Mpi.Ialltoall(Source, 1, Next.Strided, Next.Staging, Bytes, Mpi.Byte, Group,
                  &Next.Request);
  } else {
    std::memmove(Target + Here.Rank * shareBytes(Work), Source, Next.Bytes);
    Mpi.Iallgather(MPI_IN_PLACE, 0, Mpi.Byte, Target, 1, Next.Strided, Group,
                   &Next.Request);
  }
}

/// Adds up \p Parts runs of \p Bytes each, in order.
template <typename T>
static void addParts(const std::byte *From, unsigned Parts, size_t Bytes,
                     std::byte *To) {
  std::memcpy(To, From, Bytes);
  auto *Sums = reinterpret_cast<T *>(To);
  for (unsigned Part = 1; Part < Parts; ++Part) {
    const auto *Terms = reinterpret_cast<const T *>(From + Part * Bytes);
    for (size_t I = 0; I < Bytes / sizeof(T); ++I)
      Sums[I] += Terms[I];
  }
}

void Transfers::end(Piece &Done) {
  if (Done.Offset + Done.Bytes == shareBytes(Done.Work))
    --Running;
  if (Done.Work.Kind != abi::Collective::ALL_REDUCE)
    Mpi.TypeFree(&Done.Strided);
  if (Done.Work.Kind == abi::Collective::REDUCE_SCATTER)
    (Done.Work.Type == abi::F32
         ? addParts<float>
         : addParts<uint64_t>)(Done.Staging, Here.Size, Done.Bytes,
                               &Done.Work.Target[Done.Offset]);
  if (Done.Work.Ended)
    *Done.Work.Ended = now();
}

} // namespace ingot::runtime
