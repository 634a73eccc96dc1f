#include "runtime/engine/cpu/Footprint.h"
#include "test/runtime/ToyRun.h"

#include <fstream>

namespace ingot::runtime::test {
namespace {

constexpr uint64_t MiB = 1 << 20;

using HostMemory = ToyRun;

TEST_F(HostMemory, FreeIsTheLeastThatTheMachineAndAnyCgroupLeave) {
  EXPECT_FALSE(freeMemory("."));
  put("proc/meminfo", "MemFree: 1 kB\nMemAvailable:    9 kB\n");
  auto Free = [] { return freeMemory(".").value_or(FreeMemory{}).Bytes; };
  EXPECT_EQ(Free(), 9216U);

  put("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  put("proc/self/mountinfo",
      "1 0 0:1 / /v2 rw shared:1 - cgroup2 cgroup2 rw\n"
      "2 0 0:2 / /v1 rw shared:2 - cgroup cgroup rw,memory\n");
  put("v2/job/step/memory.max", "max\n");
  put("v2/job/memory.max", "8000\n");
  put("v2/job/memory.current", "3000\n");
  put("v2/job/memory.stat", "anon 2700\ninactive_file 200\nactive_file 100\n");
  EXPECT_EQ(Free(), 5300U);

  put("v1/old/memory.limit_in_bytes", "4000\n");
  put("v1/old/memory.usage_in_bytes", "1000\n");
  put("v1/old/memory.stat", "inactive_file 7\ntotal_inactive_file 50\n");
  EXPECT_EQ(Free(), 3050U);

  put("v1/old/memory.stat", "hierarchical_memory_limit 3500\n");
  EXPECT_EQ(Free(), 2500U);
  put("v2/job/step/memory.high", "max\n");
  put("v2/job/memory.high", "4700\n");
  EXPECT_EQ(Free(), 2000U);
  put("v2/job/step/memory.high", "1500\n");
  put("v2/job/step/memory.current", "600\n");
  EXPECT_EQ(Free(), 900U);
}

TEST_F(HostMemory, AShortageGivesTheBudgetForOneReplica) {
  Program.set_arena_bytes(abi::TEMPORARY, 500 * MiB);
  checkFits(Program, 1, 1, {896 * MiB, true});
  EXPECT_THAT(errorOf([&] { checkFits(Program, 1, 2, {896 * MiB, true}); }),
              mentions("548 MiB for each of the 2 replicas",
                       "limit leaves 896 MiB", "-D 'memory=380 MiB'"));
}

TEST_F(HostMemory, ThreadsStopWhereTheirScratchWouldPassTheBudget) {
  Program.mutable_kernels(0)->set_scratch_bytes(2 * MiB);
  EXPECT_EQ(threadsWithinBudget(Program, 64), 64U);
  Program.mutable_recipe()->set_memory(11 * MiB);
  EXPECT_EQ(threadsWithinBudget(Program, 64), 5U);
  EXPECT_EQ(threadsWithinBudget(Program, 2), 2U);
  Program.mutable_recipe()->set_memory(1);
  EXPECT_EQ(threadsWithinBudget(Program, 64), 1U);
}

uint64_t statusBytes(const std::string &Key) {
  std::string Status = slurp("/proc/self/status");
  return std::stoull(Status.substr(Status.find(Key) + Key.size())) << 10;
}

TEST_F(HostMemory, SavingLoadingAndResumingHoldNoSecondCopy) {
#if __has_feature(address_sanitizer)
  GTEST_SKIP() << "the sanitizer holds on to freed memory";
#endif
  constexpr uint64_t Size = 48 * MiB;
  addTensor(Program, "table", abi::ROLE_FROZEN, abi::F32, {Size / 4});
  Program.clear_validation_data();
  for (std::string Flags :
       {"--stop-after 1", "--resume --stop-after 2",
        "--out b --stop-after 1 --weights runs/toy/weights.safetensors"}) {
    // Sets the peak back to the present size.
    std::ofstream("/proc/self/clear_refs") << "5";
    uint64_t Before = statusBytes("VmHWM:");
    expect(0, "train --threads 1 " + Flags);
    EXPECT_LT(statusBytes("VmHWM:"), Before + Size + 20 * MiB) << Flags;
  }
}

} // namespace
} // namespace ingot::runtime::test
