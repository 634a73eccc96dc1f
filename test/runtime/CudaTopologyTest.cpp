#include "runtime/engine/cuda/CudaDevice.h"
#include "runtime/engine/topology/Advice.h"
#include "runtime/engine/topology/Processors.h"
#include "runtime/support/Cores.h"
#include "test/runtime/CudaJob.h"

#include <fstream>

using testing::ElementsAre;
using testing::IsEmpty;

namespace ingot::runtime::test {
namespace {

class Topology : public SimulatedJob {
protected:
  template <typename Matcher>
  static void expectWarnings(const std::string &Machine,
                             const std::vector<size_t> &Used, bool Disabled,
                             const Matcher &Warnings) {
    simulate({{"MACHINE", INGOT_MACHINES + Machine + ".txt"}}, [&] {
      EXPECT_THAT(findSlowLinks(readGpuMap(), Used, Disabled), Warnings);
    });
  }
};

TEST_F(Topology, WarnsOnlyOfASlowPathThatTheJobCannotGoAround) {
  expectWarnings("nvswitch", {0, 1, 2, 3}, false, IsEmpty());
  expectWarnings("nvlink", {0, 1, 2, 3, 4, 5, 6, 7}, false, IsEmpty());
  expectWarnings("nvlink", {0, 5, 1}, false, IsEmpty());
  expectWarnings("nvlink", {0, 5}, false,
                 ElementsAre(mentions("GPU0 and GPU5", "(SYS)",
                                      "CUDA_VISIBLE_DEVICES=0,1")));
  expectWarnings("pcie", {0, 1, 2}, false, IsEmpty());
  expectWarnings("pcie", {5}, false, IsEmpty());
  expectWarnings("pcie", {3, 4, 0}, false,
                 ElementsAre(mentions("GPU3 and GPU4", "(NODE)",
                                      "CUDA_VISIBLE_DEVICES=0,1,2")));
  expectWarnings("pcie", {0, 1, 2, 3}, false,
                 ElementsAre(mentions("(PHB)", "`topo` shows")));
}

TEST_F(Topology, WarnsOfDisabledPeerToPeerOnlyWhereItIsFast) {
  expectWarnings("nvswitch", {0, 2}, true,
                 ElementsAre(mentions("NCCL_P2P_DISABLE", "(NV18)")));
  expectWarnings("pcie", {0, 1}, true,
                 ElementsAre(mentions("NCCL_P2P_DISABLE", "(PIX)")));
  expectWarnings("pcie", {0, 5}, true, ElementsAre(mentions("slow path")));
}

TEST_F(Topology, EachReplicaBindsNearItsOwnGpuAndOneWarns) {
  std::vector<int> Cpus = allowedCores();
  if (Cpus.size() < 2)
    GTEST_SKIP() << "there is only one CPU to bind to";
  std::ofstream("machine") << "gpu 0 " << Cpus[0] << " root0\n"
                           << "gpu 1 " << Cpus[1] << ",8000 root1\n";
  simulateJob(2, {{"MACHINE", "machine"}}, [&](Communicator &Job) {
    ::setenv("CUDA_VISIBLE_DEVICES", "1,0", 1);
    std::string Said = printedBy([&] { makeCudaDevice(cudaProgram(), Job); });
    EXPECT_THAT(allowedCores(), ElementsAre(Cpus[1 - Job.place().Rank]));
    if (Job.isFirst())
      EXPECT_THAT(Said, mentions("warning: GPU1 and GPU0", "(SYS)"));
    else
      EXPECT_EQ(Said, "");
  });
}

TEST_F(Topology, AReplicaStaysOnTheCpusThatItWasGiven) {
  std::vector<int> Cpus = allowedCores();
  std::ofstream("machine")
      << "gpu 0 8000-8003 root a\ngpu 0 8000-8003 root a\n";
  simulateJob(2, {{"MACHINE", "machine"}}, [&](Communicator &Job) {
    EXPECT_THAT(printedBy([&] { makeCudaDevice(cudaProgram(), Job); }),
                mentions("may use only CPUs", "near that GPU are 8000-8003"));
    EXPECT_EQ(allowedCores(), Cpus);
  });
}

TEST_F(Topology, SaysWhatToInstallWithoutHwloc) {
  EXPECT_THAT(errorOf([] { readProcessors("./absent.so"); }),
              mentions("libhwloc15", "absent.so"));
}

} // namespace
} // namespace ingot::runtime::test
