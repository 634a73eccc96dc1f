#include "runtime/engine/cuda/CudaDevice.h"
#include "runtime/engine/cuda/Nccl.h"
#include "test/runtime/CudaJob.h"

#include <unistd.h>

#include <array>
#include <cstring>
#include <numeric>
#include <thread>

using testing::Each;

namespace ingot::runtime::test {
namespace {

using Kind = abi::Collective;
constexpr int64_t Width = 12;
using Row = std::array<float, Width>;

class CudaCollectives : public SimulatedJob {
protected:
  abi::Tensor add(const char *Name, int64_t Size = Width,
                  abi::ElementType Type = abi::F32) {
    return addTensor(Program, Name, abi::ROLE_STATE, Type, {Size});
  }
  abi::Command &command() { return *Program.mutable_train()->add_commands(); }
  void start(Kind::Kind What, const abi::Tensor &Source,
             const abi::Tensor &Target) {
    abi::Collective &Added = *command().mutable_collective();
    Added.set_kind(What);
    Added.set_type(Source.type());
    *Added.mutable_source() = Source.slice();
    *Added.mutable_target() = Target.slice();
  }
  void wait() { command().mutable_wait(); }
  /// Sum = Sum / 2 + From, and To = Sum.
  void accumulate(const abi::Tensor &From, const abi::Tensor &Sum,
                  const abi::Tensor &To) {
    *command().mutable_launch() =
        launchOf(Program, "accumulate", 1, Width,
                 {From.slice(), Sum.slice(), To.slice()});
  }
  void sumTotal() {
    start(Kind::ALL_REDUCE, Total, Total);
    wait();
  }
  Executor load(Communicator &Job) const {
    return {Program, makeCudaDevice(Program, Job)};
  }
  /// The error of running the list and waiting for it.
  std::string failureOf(Executor &Exec) const {
    return errorOf([&] {
      Exec.device().submit(Exec.prepared(Program.train()));
      Exec.device().collect();
    });
  }

  abi::Program Program = cudaProgram();
  abi::Tensor In = addTensor(Program, "in", abi::ROLE_INPUT, abi::F32, {Width});
  abi::Tensor Report =
      addTensor(Program, "report", abi::ROLE_REPORT, abi::F32, {Width});
  abi::Tensor Total = add("total"), Spare = add("spare");
};

TEST_F(CudaCollectives, AreOrderedWithKernelsInAndOutOfGraphs) {
  abi::Tensor Bucket = add("bucket"), Beside = add("beside"),
              Mean = add("mean");
  accumulate(In, Total, Bucket);
  start(Kind::ALL_REDUCE, Bucket, Bucket);
  accumulate(In, Beside, Spare);
  wait();
  wait();
  accumulate(Bucket, Mean, Report);
  auto Train = [&](Communicator &Job) {
    Executor Exec = load(Job);
    Device &Gpu = Exec.device();
    float Sum = 0, Expected = 0;
    for (int Batch = 0; Batch <= 5; ++Batch) {
      if (Row Own; Batch < 5) {
        Own.fill((Batch + 1) << Job.place().Rank);
        std::memcpy(Gpu.stage().data(), Own.data(), sizeof(Row));
        Exec.device().submit(Exec.prepared(Program.train()));
      }
      if (Batch == 0)
        continue;
      Row Reported;
      std::memcpy(Reported.data(), Gpu.collect().data(), sizeof(Row));
      Sum = Sum / 2 + Batch * (1 + 2 + 4);
      Expected = Expected / 2 + Sum;
      EXPECT_THAT(Reported, Each(Expected)) << "batch " << Batch;
    }
  };
  for (const char *Seed : {"0", "1", "2"})
    simulateJob(3, {{"SEED", Seed}}, [&](Communicator &Job) {
      EXPECT_EQ(printedBy([&] { Train(Job); }), "");
    });
  EXPECT_EQ(counted("/collectives_by_kind/ncclAllReduce"), 5);
  EXPECT_EQ(counted("/graph_launches"), 4);
  EXPECT_EQ(counted("/allocations"), 1);
}

TEST_F(CudaCollectives, ScatterGatherAndCountExactly) {
  constexpr int64_t Long = 100003; // More than the stand-in moves at once.
  abi::Tensor Whole = add("whole", 3 * Long), Share = add("share", Long),
              Back = add("back", 3 * Long), Count = add("count", 1, abi::I64);
  start(Kind::REDUCE_SCATTER, Whole, Share);
  start(Kind::ALL_REDUCE, Count, Count);
  wait();
  start(Kind::ALL_GATHER, Share, Back);
  wait();
  simulateJob(3, {}, [&](Communicator &Job) {
    unsigned Rank = Job.place().Rank;
    Executor Exec = load(Job);
    std::vector<float> Values(3 * Long), Expected(3 * Long);
    std::iota(Values.begin(), Values.end(), Rank);
    for (size_t I = 0; I < Expected.size(); ++I)
      Expected[I] = 3 * I + 3;
    Exec.write(Whole, std::as_bytes(std::span(Values)));
    Exec.set(Count, (int64_t{1} << 60) + Rank);
    Exec.run(Program.train());
    EXPECT_EQ(Exec.get<int64_t>(Count), (int64_t{3} << 60) + 3);
    Exec.read(Back, std::as_writable_bytes(std::span(Values)));
    EXPECT_TRUE(Values == Expected);
    Exec.read(Share, std::as_writable_bytes(std::span(Values).first(Long)));
    EXPECT_EQ(Values[0], Expected[Rank * Long]);
  });
}

TEST_F(CudaCollectives, RunBesideLaterCommandsSoAMissingWaitIsARace) {
  start(Kind::ALL_REDUCE, Total, Total);
  accumulate(Total, Spare, Report);
  wait();
  for (const char *Seed : {"0", "1"})
    simulateJob(2, {{"SEED", Seed}}, [&](Communicator &Job) {
      EXPECT_THAT(printedBy([&] {
                    Executor Exec = load(Job);
                    failureOf(Exec);
                  }),
                  mentions("missing stream wait", "ncclAllReduce"));
    });
}

TEST_F(CudaCollectives, RefuseSlicesThatNcclCannotTake) {
  abi::Tensor Half = Total;
  Half.mutable_slice()->set_bytes(sizeof(Row) / 2);
  for (const abi::Tensor &Target : {Half, Spare}) {
    Program.clear_train();
    start(Kind::REDUCE_SCATTER, Total, Target);
    wait();
    simulateJob(2, {}, [&](Communicator &Job) {
      EXPECT_THAT(errorOf([&] { load(Job); }), mentions("invalid program"));
    });
  }
  simulate({}, [&] {
    EXPECT_THAT(errorOf([&] { load(alone()); }), mentions("only one replica"));
  });
}

TEST_F(CudaCollectives, ADeadPeerEndsTheWaitBeforeTheTimeout) {
  sumTotal();
  simulateJob(3, {}, [&](Communicator &Job) {
    Executor Exec = load(Job);
    Job.barrier();
    if (Job.place().Rank == 1)
      ::_exit(0);
    EXPECT_THAT(failureOf(Exec), mentions("NCCL failed", "remote process"));
  });
}

TEST_F(CudaCollectives, AFrozenPeerEndsTheWaitAtTheTimeout) {
  sumTotal();
  Timeout = std::chrono::seconds(1);
  simulateJob(2, {}, [&](Communicator &Job) {
    Executor Exec = load(Job);
    for (int Step = 0; Step < 2; ++Step)
      Exec.run(Program.train());
    Exec.get<Row>(Total);
    if (Job.isFirst()) {
      EXPECT_THAT(failureOf(Exec), mentions("timed out after 1 s"));
      // What the aborted collective left must not pass for a result.
      EXPECT_THAT(errorOf([&] { Exec.get<Row>(Total); }),
                  mentions("timed out"));
    }
    Job.barrier();
  });
}

TEST_F(CudaCollectives, AnOldNcclIsNotAbortedFromAnotherThread) {
  sumTotal();
  Timeout = std::chrono::seconds(1);
  simulateJob(2, {{"NCCL", "22203"}}, [&](Communicator &Job) {
    Executor Exec = load(Job);
    Job.barrier();
    if (Job.place().Rank == 1)
      ::_exit(0);
    failureOf(Exec);
  });
  EXPECT_THAT(slurp("ended-0"), mentions("NCCL failed", "remote process"));
}

TEST_F(CudaCollectives, ACallThatNeverReturnsEndsTheJobAtTheTimeout) {
  sumTotal();
  Timeout = std::chrono::milliseconds(500);
  simulateJob(2, {{"NCCL_STICKS", "1"}}, [&](Communicator &Job) {
    Executor Exec = load(Job);
    failureOf(Exec);
  });
  EXPECT_THAT(slurp("ended-1"), mentions("timed out after 0.5 s"));
}

TEST_F(CudaCollectives, TheHostsOwnSlowWorkDoesNotTimeOut) {
  sumTotal();
  Timeout = std::chrono::seconds(1);
  simulateJob(2, {}, [&](Communicator &Job) {
    Executor Exec = load(Job);
    Exec.device().submit(Exec.prepared(Program.train()));
    std::this_thread::sleep_for(1.2 * Timeout);
    Job.barrier();
    EXPECT_NO_THROW(Exec.device().collect());
  });
}

TEST_F(CudaCollectives, NeedAGpuForEachReplicaAndSayIfNcclMissesTheOthers) {
  sumTotal();
  simulateJob(3, {{"DEVICES", "2"}}, [&](Communicator &Job) {
    EXPECT_THAT(
        errorOf([&] { load(Job); }),
        mentions("too few GPUs", "replicas 0 and 2", "runs 3", "only 2 GPUs"));
  });
  simulateJob(2, {}, [&](Communicator &Job) {
    ::setenv("CUDA_VISIBLE_DEVICES", Job.isFirst() ? "1" : "0", 1);
    EXPECT_THAT(errorOf([&] { load(Job); }),
                mentions("invalid device ordinal", "--gpus-per-node"));
    ::setenv("NCCL_P2P_DISABLE", "1", 1);
    Executor Exec = load(Job);
    Exec.set(Total, Row{3});
    Exec.run(Program.train());
    EXPECT_EQ(Exec.get<Row>(Total)[0], 6);
  });
}

TEST_F(CudaCollectives, SayWhatToDoWithoutNccl) {
  EXPECT_THAT(errorOf([] { cuda::Nccl("./absent.so"); }),
              mentions("need NCCL", "LD_LIBRARY_PATH", "absent.so"));
}

} // namespace
} // namespace ingot::runtime::test
