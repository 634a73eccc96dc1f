/// \file
/// What replicas decide together, with the other replica played by the test.
/// test/replicas runs real ones.

#include "runtime/engine/cpu/CpuDevice.h"
#include "runtime/engine/replicas/CoreShare.h"
#include "runtime/support/Cores.h"
#include "runtime/trainer/replicas/Agreement.h"
#include "test/runtime/Files.h"
#include "test/runtime/Programs.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <thread>

namespace ingot::runtime::test {
namespace {

/// Two replicas that take turns. The first hears its own words back; the second
/// hears what the first said.
class TakingTurns final : public Communicator {
public:
  Place Here = {.Size = 2, .LocalSize = 2};

  void allGather(std::span<const std::byte> Own,
                 std::span<std::byte> All) override {
    if (isFirst())
      Said.emplace_back(Own.begin(), Own.end());
    std::ranges::copy(isFirst() ? Said.back() : Said.front(), All.begin());
    std::ranges::copy(Own, All.last(Own.size()).begin());
    if (!isFirst())
      Said.pop_front();
  }

  const Place &place() const override { return Here; }
  std::chrono::duration<double> timeout() const override { return {}; }
  void broadcast(std::span<std::byte>) override { FAIL(); }
  bool anyone(bool Yes) override { return Yes; }
  void relay(unsigned, unsigned, std::span<std::byte>) override { FAIL(); }
  void start(const HostCollective &) override { FAIL(); }
  void progress() override {}
  void wait(size_t) override {}
  [[noreturn]] void abort(std::string_view) override { std::abort(); }

private:
  std::deque<std::vector<std::byte>> Said;
};

TEST(Replicas, OneBitOfDriftInAWeightIsNamed) {
  abi::Program Program = toyProgram();
  TakingTurns Job;
  Executor Exec(Program, makeCpuDevice(Program, toyKernels(), 1), Job);
  auto AfterChanging = [&](abi::Role Role, const char *Name) {
    Job.Here.Rank = 0;
    checkSameWeights(Exec);
    Job.Here.Rank = 1;
    Exec.set<int64_t>(Exec.tensor(Role, Name), 1);
    return errorOf([&] { checkSameWeights(Exec); });
  };
  EXPECT_EQ(AfterChanging(abi::ROLE_OPTIMIZER, "weight.velocity"),
            "(no error)");
  EXPECT_THAT(AfterChanging(abi::ROLE_PARAMETER, "weight"),
              mentions("replicas 0 and 1 have drifted", "'weight'"));
}

TEST(Replicas, TakeEqualSharesOfTheCoresThatDoNotOverlap) {
  size_t Cores = allowedCores().size();
  if (Cores < 2 || usableCores() != Cores)
    GTEST_SKIP() << "it needs two cores and no quota";
  TakingTurns Job;
  auto BoundTo = [&](unsigned Rank, unsigned Wanted) {
    std::vector<int> Bound;
    Job.Here.Rank = Rank;
    std::thread([&] {
      EXPECT_EQ(takeCoreShare(Job, Wanted), Cores / 2);
      Bound = allowedCores();
    }).join();
    return Bound;
  };
  std::vector<int> First = BoundTo(0, 0);
  std::vector<int> Second = BoundTo(1, 0);
  EXPECT_EQ(First.size(), Cores / 2);
  EXPECT_EQ(Second.size(), Cores / 2);
  EXPECT_EQ(std::ranges::find_first_of(First, Second), First.end());
  // More threads than a share has cores are left to the scheduler.
  EXPECT_EQ(BoundTo(0, Cores).size(), Cores);
}

} // namespace
} // namespace ingot::runtime::test
