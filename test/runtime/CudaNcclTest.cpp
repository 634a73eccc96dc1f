/// \file
/// Plants faults in calls to the stand-in NCCL, beside correct twins.

#include "runtime/engine/cuda/Driver.h"
#include "runtime/engine/cuda/Nccl.h"
#include "test/runtime/CudaJob.h"

#include <array>
#include <bit>

namespace ingot::runtime::test {
namespace {

using nccl::Result;
using Values = std::array<float, 4>;
constexpr nccl::Type F32 = nccl::Type::F32;
constexpr nccl::Operator Sum = nccl::Operator::Sum;

/// One of two ranks, with a buffer that holds {1, 2, 3, 4} times 1 or 10.
struct Rank {
  Rank(Communicator &Job, int Gpu)
      : Number(Job.place().Rank), Card(Cu, Gpu), Queue(Cu.makeStream()) {
    nccl::UniqueId Id{};
    Lib.GetUniqueId(&Id);
    nccl::Config Config{.Blocking = 0};
    Joined = settle(Lib.CommInitRankConfig.attempt(
        &Comm, 2, Job.gather(Id).front(), Number, &Config));
    float Unit = Number == 0 ? 1 : 10;
    Values First = {Unit, 2 * Unit, 3 * Unit, 4 * Unit};
    Cu.MemAlloc(&Buffer, sizeof(First));
    Cu.MemcpyHtoDAsync(Buffer, First.data(), sizeof(First), Queue.get());
  }

  Result settle(Result Outcome) const {
    while (Outcome == Result::InProgress)
      Lib.CommGetAsyncError(Comm, &Outcome);
    return Outcome;
  }
  void *at(size_t Element) const {
    return std::bit_cast<void *>(Buffer + Element * sizeof(float));
  }
  Result allReduce(size_t Count, nccl::Type Type = F32) const {
    return Lib.AllReduce.attempt(at(0), at(0), Count, Type, Sum, Comm,
                                 Queue.get());
  }
  Values read() const {
    Values Found{};
    Cu.MemcpyDtoHAsync(Found.data(), Buffer, sizeof(Found), Queue.get());
    return Found;
  }
  /// An all-reduce as a graph.
  cuda::GraphExec record() const {
    cuda::Resource<cuda::Graph> Recorded(Cu.GraphDestroy);
    Cu.StreamBeginCapture(Queue.get(), cuda::CaptureMode::ThreadLocal);
    EXPECT_EQ(settle(allReduce(4)), Result::Success);
    Cu.StreamEndCapture(Queue.get(), Recorded.out());
    cuda::GraphExec Replay = nullptr;
    Cu.GraphInstantiate(&Replay, Recorded.get(), 0);
    return Replay;
  }

  int Number;
  cuda::Driver Cu;
  cuda::Gpu Card;
  cuda::Nccl Lib;
  cuda::Resource<cuda::Stream> Queue;
  nccl::Comm Comm = nullptr;
  Result Joined;
  cuda::Address Buffer = 0;
};

class StandInNccl : public SimulatedJob {
protected:
  /// Each rank must print what \p Report matches.
  void expect(const testing::Matcher<std::string> &Report,
              const std::function<void(Rank &)> &Body) const {
    simulateJob(2, {}, [&](Communicator &Job) {
      EXPECT_THAT(printedBy([&] {
                    Rank Own(Job, Job.place().Rank);
                    Body(Own);
                    Job.barrier();
                  }),
                  Report);
    });
  }
  /// \p Body queues work that faults when it runs.
  void expectFault(const testing::Matcher<std::string> &Report,
                   const std::function<void(Rank &)> &Body) const {
    expect(Report, [&](Rank &R) {
      Body(R);
      EXPECT_THAT(errorOf([&] { R.read(); }), mentions("CUDA_ERROR_"));
    });
  }
};

TEST_F(StandInNccl, WorksInPlaceOnlyAtTheRanksOwnOffset) {
  auto Scatter = [](Rank &R, size_t Offset) {
    return R.settle(R.Lib.ReduceScatter.attempt(R.at(0), R.at(Offset), 2, F32,
                                                Sum, R.Comm, R.Queue.get()));
  };
  auto Gather = [](Rank &R, size_t Offset) {
    return R.settle(R.Lib.AllGather.attempt(R.at(Offset), R.at(0), 2, F32,
                                            R.Comm, R.Queue.get()));
  };
  expect("", [&](Rank &R) {
    EXPECT_EQ(Scatter(R, 2 * R.Number), Result::Success);
    EXPECT_EQ(Gather(R, 2 * R.Number), Result::Success);
    EXPECT_EQ(R.read(), (Values{11, 22, 33, 44}));
  });
  expect(mentions("not as in place"), [&](Rank &R) {
    EXPECT_EQ(Scatter(R, 2 - 2 * R.Number), Result::InvalidArgument);
    EXPECT_EQ(Gather(R, 1), Result::InvalidArgument);
  });
}

TEST_F(StandInNccl, CatchesRanksThatMakeDifferentCalls) {
  auto Differ = mentions("collectives differ");
  expectFault(Differ, [](Rank &R) { R.settle(R.allReduce(3 + R.Number)); });
  expectFault(Differ, [](Rank &R) {
    R.settle(R.allReduce(2, R.Number == 0 ? F32 : nccl::Type::I64));
  });
  expectFault(mentions("in a graph", "outside a graph"), [](Rank &R) {
    if (R.Number == 0)
      R.settle(R.allReduce(4));
    else
      R.Cu.GraphLaunch(R.record(), R.Queue.get());
  });
}

TEST_F(StandInNccl, CatchesABufferThatIsTooShort) {
  expectFault(mentions("out of bounds"),
              [](Rank &R) { R.settle(R.allReduce(5)); });
}

TEST_F(StandInNccl, SumsNothingReadableFromOneRanksUnwrittenBytes) {
  expect("", [](Rank &R) {
    Values Ones = {1, 1, 1, 1};
    R.Cu.MemAlloc(&R.Buffer, sizeof(Ones));
    R.Cu.MemcpyHtoDAsync(R.Buffer, Ones.data(), (3 + R.Number) * sizeof(float),
                         R.Queue.get());
    R.settle(R.allReduce(4));
    Values Found = R.read();
    EXPECT_EQ(Found[2], 2);
    EXPECT_EQ(std::bit_cast<uint32_t>(Found[3]), 0xffffffff) << "the poison";
  });
}

TEST_F(StandInNccl, QueuesNothingUntilACallHasSettled) {
  expect(mentions("still in progress"), [](Rank &R) {
    Result First = R.allReduce(4);
    EXPECT_EQ(R.allReduce(4), Result::InvalidUsage);
    EXPECT_NE(R.read()[0], 11);
    R.settle(First);
    EXPECT_EQ(R.read()[0], 11);
  });
}

TEST_F(StandInNccl, OutlivesTheGraphsThatUseIt) {
  expect(mentions("still holds"), [](Rank &R) {
    cuda::GraphExec Replay = R.record();
    EXPECT_EQ(R.settle(R.Lib.CommFinalize.attempt(R.Comm)), Result::Success);
    EXPECT_EQ(R.Lib.CommDestroy.attempt(R.Comm), Result::InvalidUsage);
    R.Cu.GraphExecDestroy(Replay);
    EXPECT_EQ(R.Lib.CommDestroy.attempt(R.Comm), Result::Success);
  });
}

TEST_F(StandInNccl, RefusesTwoRanksOnOneGpu) {
  simulateJob(2, {}, [](Communicator &Job) {
    EXPECT_THAT(printedBy([&] {
                  EXPECT_EQ(Rank(Job, 0).Joined, Result::InvalidUsage);
                }),
                mentions("duplicate GPU"));
  });
}

} // namespace
} // namespace ingot::runtime::test
