#include "test/runtime/CudaJob.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

namespace ingot::runtime::test {
namespace {

struct Shared {
  pthread_barrier_t Barrier;
  std::array<std::byte, 4096> Board;
};

/// A GPU's replica needs the host's exchanges only to start.
class Forked final : public Communicator {
public:
  Forked(Place Own, std::chrono::duration<double> Timeout, Shared &Common)
      : Own(Own), Timeout(Timeout), Common(Common) {}

  const Place &place() const override { return Own; }
  std::chrono::duration<double> timeout() const override { return Timeout; }

  void allGather(std::span<const std::byte> Mine,
                 std::span<std::byte> All) override {
    std::ranges::copy(Mine, &Common.Board.at(Own.Rank * Mine.size()));
    ::pthread_barrier_wait(&Common.Barrier);
    std::copy_n(Common.Board.begin(), All.size(), All.begin());
    ::pthread_barrier_wait(&Common.Barrier);
  }
  bool anyone(bool Yes) override {
    return std::ranges::count(gather<uint8_t>(Yes), 1) != 0;
  }

  void broadcast(std::span<std::byte>) override { refuse(); }
  void relay(unsigned, unsigned, std::span<std::byte>) override { refuse(); }
  void start(const HostCollective &) override { refuse(); }
  void progress() override { refuse(); }
  void wait(size_t) override { refuse(); }
  void abort(std::string_view Message) override {
    std::ofstream(fmt::format("ended-{}", Own.Rank)) << Message;
    ::_exit(0);
  }

private:
  [[noreturn]] static void refuse() {
    throw std::logic_error("a CUDA device has no use for this call");
  }

  Place Own;
  std::chrono::duration<double> Timeout;
  Shared &Common;
};

} // namespace

void SimulatedJob::simulateJob(
    unsigned Size, Settings Values,
    const std::function<void(Communicator &)> &Body) const {
  Values.emplace("DEVICES", std::to_string(Size));
  auto *Common = static_cast<Shared *>(
      ::mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(Common, MAP_FAILED);
  pthread_barrierattr_t Attributes;
  ::pthread_barrierattr_init(&Attributes);
  ::pthread_barrierattr_setpshared(&Attributes, PTHREAD_PROCESS_SHARED);
  ::pthread_barrier_init(&Common->Barrier, &Attributes, Size);

  simulateEach(Size, Values, [&](unsigned Rank) {
    ::alarm(120); // A hang fails the test.
    Forked Job({Rank, Size, Rank, Size}, Timeout, *Common);
    Body(Job);
  });
  ::munmap(Common, sizeof(Shared));
}

} // namespace ingot::runtime::test
