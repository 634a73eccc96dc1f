#include "runtime/engine/core/Executor.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/cpu/CpuDevice.h"
#include "runtime/engine/cpu/ThreadPool.h"
#include "runtime/support/Cores.h"
#include "runtime/support/HostLimits.h"
#include "test/runtime/Files.h"
#include "test/runtime/Programs.h"

#include <sched.h>

#include <cstring>
#include <mutex>
#include <random>
#include <set>

namespace ingot::runtime::test {
namespace {

using Body = std::function<void(int64_t, int64_t, void *)>;

void callBody(void *const *Arguments, int64_t Begin, int64_t End,
              void *Scratch) {
  (*static_cast<Body *>(Arguments[0]))(Begin, End, Scratch);
}

void launch(ThreadPool &Pool, int64_t Groups, int64_t Grain, Body Work) {
  void *Argument = &Work;
  Pool.run({callBody, &Argument, Groups, Grain});
}

/// Holds up its thread until \p Count have called it.
void meet(std::atomic<int> &Arrived, int Count) {
  for (++Arrived; Arrived < Count;)
    std::this_thread::yield();
}

TEST(ThreadPool, RunsEveryGroupOnceInAlignedPieces) {
  std::mt19937 Random(1);
  for (int64_t Threads : {1, 2, 3, 16}) {
    ThreadPool Pool(Threads, 0);
    for (int Round = 0; Round < 1000; ++Round) {
      int64_t Groups = Random() % 200;
      int64_t Grain = 1 + Random() % 9;
      std::set<int64_t> PartEnds;
      for (int64_t I = 1; I <= Threads; ++I)
        PartEnds.insert(I * (Groups / Threads) + std::min(I, Groups % Threads));
      std::vector<int> Runs(Groups);
      launch(Pool, Groups, Grain, [&](int64_t Begin, int64_t End, void *) {
        EXPECT_LT(Begin, End);
        EXPECT_TRUE(End % Grain == 0 || PartEnds.contains(End));
        for (int64_t I = Begin; I < End; ++I)
          ++Runs.at(I);
      });
      ASSERT_EQ(Runs, std::vector<int>(Groups, 1));
    }
  }
}

TEST(ThreadPool, RunsASmallKernelInOneCallOnTheCaller) {
  ThreadPool Pool(4, 0);
  std::vector<std::thread::id> Calls;
  launch(Pool, 8, 8, [&](int64_t, int64_t, void *) {
    Calls.push_back(std::this_thread::get_id());
  });
  EXPECT_THAT(Calls, testing::ElementsAre(std::this_thread::get_id()));
}

TEST(Affinity, AWorkerGivesWayToTheCaller) {
  std::vector<int> Cores = allowedCores();
  if (Cores.size() < 2)
    GTEST_SKIP() << "there is only one core";
  // On a thread of its own, so that binding the caller outlasts nothing.
  std::thread([&] {
    ThreadPool Pool(Cores.size(), 0);
    for (int Core : {Cores.back(), Cores.front(), Cores.back()}) {
      bindToCore(::pthread_self(), Core);
      std::atomic<int> Arrived = 0;
      std::mutex Guard;
      std::vector<int> Masks;
      launch(Pool, std::ssize(Cores), 1, [&](int64_t, int64_t, void *) {
        meet(Arrived, static_cast<int>(Cores.size()));
        std::scoped_lock Lock(Guard);
        std::ranges::copy(allowedCores(), std::back_inserter(Masks));
      });
      EXPECT_THAT(Masks, testing::UnorderedElementsAreArray(Cores));
    }
  }).join();
}

TEST(ThreadPool, WakesSleepersAndGivesEachItsOwnScratch) {
  ThreadPool Pool(4, 1000);
  for (int Round = 0; Round < 3; ++Round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::atomic<int> Arrived = 0;
    std::mutex Guard;
    std::set<uintptr_t> Addresses;
    launch(Pool, 4, 1, [&](int64_t, int64_t, void *Scratch) {
      std::memset(Scratch, 1, 1000);
      meet(Arrived, 4);
      std::lock_guard Lock(Guard);
      Addresses.insert(reinterpret_cast<uintptr_t>(Scratch));
    });
    EXPECT_EQ(Addresses.size(), 4U);
    for (uintptr_t Address : Addresses)
      EXPECT_EQ(Address % abi::ArenaAlignment, 0U);
  }
}

TEST(ThreadPool, OthersFinishThePartOfAStalledThread) {
  ThreadPool Pool(2, 0);
  std::atomic<int64_t> Done = 0;
  launch(Pool, 100, 1, [&](int64_t Begin, int64_t End, void *) {
    Done += End - Begin;
    while (Begin == 0 && Done < 100)
      std::this_thread::yield();
  });
  EXPECT_EQ(Done, 100);
}

float halfOfLeastNormal() {
  volatile float Least = std::numeric_limits<float>::min();
  return Least / 2;
}

TEST(CpuDevice, FlushesDenormalsOnEveryThreadButOnlyInKernels) {
  abi::Program Program = emptyProgram();
  abi::Launch &Launch =
      *Program.mutable_train()->add_commands()->mutable_launch();
  *Launch.add_arguments() =
      addTensor(Program, "bits", abi::ROLE_STATE, abi::I32, {3}).slice();
  Program.add_kernels()->set_groups(3);
  abi::CpuKernel Kernel = [](void *const *Arguments, int64_t Group, int64_t,
                             void *) {
    static std::atomic<int> Arrived = 0;
    meet(Arrived, 3);
    static_cast<float *>(Arguments[0])[Group] = halfOfLeastNormal();
  };
  using Bits = std::array<int32_t, 3>;
  Executor Exec(Program, makeCpuDevice(Program, &Kernel, 3));
  Exec.set(Program.tensors(0), Bits{1, 1, 1});
  Exec.run(Program.train());
  EXPECT_EQ(Exec.get<Bits>(Program.tensors(0)), Bits{});
  EXPECT_GT(halfOfLeastNormal(), 0);
}

TEST(CpuDevice, RefusesWhatTheMachineCannotDo) {
  abi::Program Program = emptyProgram();
  auto Make = [&] { makeCpuDevice(Program, nullptr, 1); };
  for (uint64_t Bytes : {uint64_t{1} << 60, UINT64_MAX}) {
    Program.set_arena_bytes(abi::TEMPORARY, Bytes);
    EXPECT_THAT(errorOf(Make), mentions("out of memory", "-D 'memory="));
  }
  Program.mutable_cpu()->add_features("warp-drive");
  EXPECT_THAT(errorOf(Make), mentions("warp-drive (unknown", "rebuild"));
}

TEST(Processor, NamesOnlyTheMissingFeatures) {
  abi::CpuTarget Target;
  for (const char *Name : {"avx2", "avx512f", "avx512vl"})
    Target.add_features(Name);
  FeatureSet Host = {{"avx2", true}, {"avx512f", false}, {"avx512vl", false}};
  EXPECT_THAT(errorOf([&] { checkFeatures(Target, Host); }),
              mentions("lacks: avx512f, avx512vl;"));
}

#ifdef __x86_64__
TEST(Processor, AgreesWithTheOperatingSystem) {
  std::string Info = slurp("/proc/cpuinfo");
  size_t Start = Info.find("\nflags");
  std::string Flags = Info.substr(Start, Info.find('\n', Start + 1) - Start);
  std::map<std::string, std::string> Spelling = {{"sse3", "pni"},
                                                 {"sse4.1", "sse4_1"},
                                                 {"sse4.2", "sse4_2"},
                                                 {"bmi", "bmi1"}};
  Flags += ' ';
  for (const auto &[Name, Has] : hostFeatures()) {
    std::string Flag = Spelling.emplace(Name, Name).first->second;
    EXPECT_EQ(Has, Flags.find(' ' + Flag + ' ') != std::string::npos) << Name;
  }
}
#endif

TEST(Executor, MovesTensorsAndPoisonsTemporaries) {
  abi::Program Program = toyProgram();
  Program.set_arena_bytes(abi::TEMPORARY, 3 << 20);
  Executor Exec(Program, makeCpuDevice(Program, toyKernels(), 1));
  Exec.set<int64_t>(Exec.tensor(abi::ROLE_CONTROL, "seed"), 4);
  Exec.poisonTemporaries();
  Exec.run(Program.init_model());
  const abi::Tensor &Weight = Exec.tensor(abi::ROLE_PARAMETER, "weight");
  using Pair = std::array<float, 2>;
  EXPECT_EQ(Exec.get<Pair>(Weight), (Pair{0.5, 0.5}));

  std::array<std::byte, 1> Last{};
  Exec.device().download(abi::TEMPORARY, (3 << 20) - 1, Last);
  EXPECT_EQ(Last[0], std::byte{0xff});
  EXPECT_THROW(Exec.device().download(abi::TEMPORARY, 3 << 20, Last), Error);
  EXPECT_THROW(Exec.get<float>(Weight), Error);
  EXPECT_EQ(Exec.find(abi::ROLE_STATE, "weight"), nullptr);
}

TEST(Program, RefusesAnotherVersionAndBadReferences) {
  auto ErrorAfter = [](auto Change) {
    abi::Program Program = toyProgram();
    Change(Program);
    return errorOf([&] { verifyProgram(Program); });
  };
  EXPECT_THAT(ErrorAfter([](auto &P) { P.set_version(99); }),
              mentions("version 99"));
  EXPECT_THAT(ErrorAfter([](auto &P) { P.set_arena_bytes(abi::INPUT, 8); }),
              mentions("'x' reaches outside"));
  EXPECT_THAT(ErrorAfter([](auto &P) { P.clear_kernels(); }),
              mentions("no kernel"));
  EXPECT_THAT(ErrorAfter([](auto &P) { P.mutable_tensors(0)->add_shape(2); }),
              mentions("'weight' is f32[2, 2]"));
}

using Cores = InFolder;

TEST_F(Cores, TakesTheTightestAncestorInV2) {
  EXPECT_EQ(cgroupQuota("."), std::nullopt);
  put("proc/self/cgroup", "0::/jobs/mine\n");
  put("proc/self/mountinfo", "30 2 0:26 / /cg rw shared:4 - cgroup2 none rw\n");
  put("cg/jobs/mine/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroupQuota("."), std::nullopt);
  put("cg/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroupQuota("."), 3U);
  put("cg/jobs/mine/cpu.max", "5000 100000\n");
  EXPECT_EQ(cgroupQuota("."), 1U);
}

TEST_F(Cores, FollowsAContainersMountInV1) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/box/7/inner\n");
  put("proc/self/mountinfo",
      "31 2 0:27 / /cg/set rw - cgroup cgroup rw,cpuset\n"
      "32 2 0:28 /box/7 /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
  put("cg/cpu/cpu.cfs_quota_us", "-1\n");
  put("cg/cpu/cpu.cfs_period_us", "100000\n");
  put("cg/cpu/inner/cpu.cfs_quota_us", "200000\n");
  put("cg/cpu/inner/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(cgroupQuota("."), 4U);
}

TEST_F(Cores, FollowsAffinity) {
  std::thread([] {
    cpu_set_t One{};
    CPU_SET(::sched_getcpu(), &One);
    ASSERT_EQ(::sched_setaffinity(0, sizeof(One), &One), 0);
    EXPECT_EQ(usableCores(), 1U);
  }).join();
}

} // namespace
} // namespace ingot::runtime::test
