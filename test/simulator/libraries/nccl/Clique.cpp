#include "test/simulator/libraries/nccl/Clique.h"

#include "test/simulator/libraries/common/Refusal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <thread>

namespace ingot::sim {

using nccl::Result;

static constexpr size_t SharedBytes = sizeof(Seat) * Clique::MostRanks;

/// A rank holds a lock on the byte of its number, which its death releases.
static struct flock lockOf(int Rank, short Type) {
  struct flock Lock{};
  Lock.l_type = Type;
  Lock.l_start = Rank;
  Lock.l_len = 1;
  return Lock;
}

// The memory has no name of its own, so no crash can leave it behind.
nccl::UniqueId Clique::makeId() {
  int File = ::memfd_create("cuda-sim-nccl", MFD_CLOEXEC);
  if (File < 0 || ::ftruncate(File, SharedBytes) != 0)
    refuse(Result::SystemError, "the host has no memory to share");
  nccl::UniqueId Id{};
  concat("/proc/", ::getpid(), "/fd/", File)
      .copy(Id.Bytes.data(), Id.Bytes.size() - 1);
  return Id;
}

Clique::Clique(const nccl::UniqueId &Id, int Rank, int Ranks,
               const std::array<char, 16> &Gpu)
    : Rank(Rank), Ranks(Ranks) {
  if (Rank < 0 || Rank >= Ranks || Ranks > MostRanks)
    refuse(Result::InvalidArgument, "rank ", Rank, " of ", Ranks,
           " is invalid or not simulated");
  if (Id.Bytes.back() == 0)
    File = ::open(Id.Bytes.data(), O_RDWR | O_CLOEXEC);
  if (File < 0)
    refuse(Result::SystemError, "the id is not from a live ncclGetUniqueId");
  auto Fail = [&](Result Code, const char *Why) {
    ::close(File);
    refuse(Code, "rank ", Rank, Why);
  };
  if (struct flock Lock = lockOf(Rank, F_WRLCK);
      ::fcntl(File, F_OFD_SETLK, &Lock) != 0)
    Fail(Result::InvalidUsage, " has joined already");
  void *Start =
      ::mmap(nullptr, SharedBytes, PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
  if (Start == MAP_FAILED)
    Fail(Result::SystemError, " cannot map the shared memory");
  Seats = static_cast<Seat *>(Start);
  Seats[Rank].Ranks = Ranks;
  Seats[Rank].Gpu = Gpu;
  ++Seats[Rank].Meetings;
}

Clique::~Clique() {
  ::munmap(Seats, SharedBytes);
  ::close(File);
}

bool Clique::isComplete() const {
  bool Complete = true;
  for (int Other = 0; Other < Ranks; ++Other) {
    if (Seats[Other].Meetings == 0)
      Complete = false;
    else if (Seats[Other].Ranks != Ranks)
      refuse(Result::InvalidUsage, "rank ", Rank, " counts ", Ranks,
             " ranks, and rank ", Other, " counts ", Seats[Other].Ranks);
    else if (Other != Rank && Seats[Other].Gpu == Seats[Rank].Gpu)
      refuse(Result::InvalidUsage, "duplicate GPU: ranks ", Rank, " and ",
             Other, " are on the same one");
  }
  return Complete;
}

bool Clique::isPresent(int Other) const {
  struct flock Lock = lockOf(Other, F_WRLCK);
  return ::fcntl(File, F_OFD_GETLK, &Lock) != 0 || Lock.l_type != F_UNLCK;
}

bool Clique::meet() {
  if (Left)
    return false;
  uint64_t Goal = ++Seats[Rank].Meetings;
  for (int Other = 0; Other < Ranks; ++Other)
    while (Seats[Other].Meetings < Goal) {
      if (Left)
        return false;
      // It may have come, and then left, since the loop's condition was read.
      if (!isPresent(Other) && Seats[Other].Meetings < Goal)
        LostPeer = true;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  return true;
}

void Clique::leave() {
  Left = true;
  struct flock Lock = lockOf(Rank, F_UNLCK);
  ::fcntl(File, F_OFD_SETLK, &Lock);
}

} // namespace ingot::sim
