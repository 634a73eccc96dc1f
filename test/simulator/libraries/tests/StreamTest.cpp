/// \file
/// Deferred work, the order between streams, and graphs.

#include "test/simulator/libraries/tests/Fixture.h"

#include <functional>
#include <thread>

namespace ingot::sim {
namespace {

using testing::Each;
using testing::ElementsAreArray;

constexpr uint32_t Poisoned = 0xffffffff;

/// No verdict may depend on the order that the seed picks.
class Order : public Simulator, public testing::WithParamInterface<int> {
protected:
  void SetUp() override {
    Simulator::SetUp();
    restart("INGOT_SIM_SEED", std::to_string(GetParam()));
    A = upload(ramp(0));
    B = upload(ramp(0));
    C = upload(ramp(0));
  }

  CUdeviceptr A = 0, B = 0, C = 0;
};

INSTANTIATE_TEST_SUITE_P(Seeds, Order, testing::Range(0, 4));

TEST_P(Order, AWaitOrdersACopyBeforeAKernel) {
  ok(cuMemcpyHtoDAsync(A, pin(ramp(10)).data(), Bytes, Side));
  ok(cuStreamWaitEvent(Main, mark(Side), 0));
  ok(launch("increment", Main, A, B));
  EXPECT_EQ(download(B), ramp(11));
}

TEST_P(Order, AMissingWaitForACopyIsCaught) {
  ok(cuMemcpyHtoDAsync(A, pin(ramp(10)).data(), Bytes, Side));
  ok(launch("increment", Main, A, B));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("missing stream wait: kernel increment and a copy to the dev");
}

TEST_P(Order, AMissingWaitBetweenKernelsIsCaught) {
  ok(launch("increment", Side, A, B));
  ok(launch("reverse", Main, B, C));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("missing stream wait");
}

TEST_P(Order, SharedReadsAndNeighbouringWritesNeedNoWait) {
  ok(launch("increment", Side, A, B, 0, 3));
  ok(launch("increment", Main, A, B + 12, 0, 3));
  ok(cuCtxSynchronize());
  EXPECT_EQ(download(B, 7), (Words{1, 2, 3, 1, 2, 3, 6}));
}

TEST_P(Order, AWaitBindsToTheRecordBeforeIt) {
  CUevent Event = mark(Side);
  ok(cuStreamWaitEvent(Main, Event, 0));
  ok(launch("increment", Side, A, B));
  ok(cuEventRecord(Event, Side));
  ok(launch("increment", Main, B, C));
  // The race is found even though two separate waits run its halves.
  ok(cuStreamSynchronize(Side));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("missing stream wait");
}

TEST_P(Order, PollingEndsAndOrdersWhatFollows) {
  ok(launch("increment", Side, A, B));
  CUevent Event = mark(Side);
  while (cuEventQuery(Event) == CUDA_ERROR_NOT_READY)
    continue;
  ok(launch("increment", Main, B, C));
  EXPECT_EQ(download(C), ramp(2));
}

TEST_P(Order, BlockingStreamsFollowTheLegacyStream) {
  CUstream Blocking = newStream(CU_STREAM_DEFAULT);
  ok(cuMemcpyHtoD(A, ramp(10).data(), Bytes));
  ok(launch("increment", Blocking, A, B));
  Words Result(Count);
  ok(cuMemcpyDtoH(Result.data(), B, Bytes));
  EXPECT_EQ(Result, ramp(11));
}

TEST_P(Order, NonBlockingStreamsDoNot) {
  ok(cuMemcpyHtoD(A, ramp(10).data(), Bytes));
  ok(launch("increment", Main, A, B));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("missing stream wait");
}

TEST_P(Order, AGraphKeepsItsForksAndJoins) {
  beginCapture();
  ok(launch("increment", Main, A, A));
  ok(cuStreamWaitEvent(Side, mark(Main), 0));
  ok(launch("increment", Side, A, B));
  ok(launch("increment", Main, A, C));
  ok(cuStreamWaitEvent(Main, mark(Side), 0));
  ok(launch("increment", Main, B, A));
  CUgraphExec Graph = endCapture();
  // Launches of one graph take turns, even on two streams.
  ok(cuGraphLaunch(Graph, Side));
  ok(cuGraphLaunch(Graph, Main));
  EXPECT_EQ(download(A), ramp(6));
  EXPECT_EQ(download(C), ramp(5));
}

TEST_P(Order, ARaceInsideAGraphIsCaught) {
  beginCapture();
  ok(cuStreamWaitEvent(Side, mark(Main), 0));
  ok(launch("increment", Side, A, B));
  ok(launch("increment", Main, B, C));
  ok(cuStreamWaitEvent(Main, mark(Side), 0));
  ok(cuGraphLaunch(endCapture(), Main));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("missing stream wait");
}

using Pinned = Simulator;

TEST_F(Pinned, MayBeRefilledOnceItsCopyHasEnded) {
  CUdeviceptr Target = allocate();
  std::span<uint32_t> Buffer = pin(ramp(0));
  ok(cuMemcpyHtoDAsync(Target, Buffer.data(), Bytes, Side));
  ok(cuEventSynchronize(mark(Side)));
  Buffer[9] = 0;
  EXPECT_EQ(download(Target), ramp(0));
}

TEST_F(Pinned, AnEarlyRefillIsCaught) {
  std::span<uint32_t> Buffer = pin(ramp(0));
  ok(cuMemcpyHtoDAsync(allocate(), Buffer.data(), Bytes, Side));
  ok(cuStreamSynchronize(Main));
  Buffer[9] = 0;
  EXPECT_EQ(cuStreamSynchronize(Side), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("changed while its copy was pending");
}

TEST_F(Pinned, HoldsNothingUntilItsLastCopyIsWaitedFor) {
  CUdeviceptr First = upload(ramp(1)), Second = upload(ramp(2));
  std::span<uint32_t> Buffer = pin(ramp(0));
  ok(cuMemcpyDtoHAsync(Buffer.data(), First, Bytes, Main));
  EXPECT_THAT(Buffer, Each(Poisoned));
  CUevent Between = mark(Main);
  ok(cuMemcpyDtoHAsync(Buffer.data(), Second, Bytes, Main));
  ok(cuEventSynchronize(Between));
  EXPECT_THAT(Buffer, Each(Poisoned));
  ok(cuStreamSynchronize(Main));
  EXPECT_THAT(Buffer, ElementsAreArray(ramp(2)));
}

TEST_F(Pinned, MayCarryDataFromOneCopyToTheNext) {
  CUdeviceptr Source = upload(ramp(1)), Target = allocate();
  std::span<uint32_t> Buffer = pin(ramp(0));
  ok(cuMemcpyDtoHAsync(Buffer.data(), Source, Bytes, Main));
  ok(cuMemcpyHtoDAsync(Target, Buffer.data(), Bytes, Main));
  EXPECT_EQ(download(Target), ramp(1));
}

using Events = Simulator;

TEST_F(Events, TimeOnlyFinishedWork) {
  CUevent Start = mark(Main);
  ok(cuMemsetD8Async(allocate(), 0, Bytes, Main));
  CUevent End = mark(Main);
  float Time = 0;
  EXPECT_EQ(cuEventElapsedTime(&Time, Start, End), CUDA_ERROR_NOT_READY);
  ok(cuEventSynchronize(End));
  ok(cuEventElapsedTime(&Time, Start, End));
  EXPECT_EQ(Time, 1);
}

class Capture : public Simulator {
protected:
  void expectNoGraph(CUresult Status = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) {
    CUgraph Graph = nullptr;
    EXPECT_EQ(cuStreamEndCapture(Main, &Graph), Status);
    EXPECT_FALSE(Graph);
    expectReport("illegal in capture");
  }
};

TEST_F(Capture, RecordsExternalEventsOnEachLaunch) {
  CUdeviceptr Target = allocate();
  CUevent Start = mark(Main), End = mark(Main);
  beginCapture();
  ok(cuMemsetD8Async(Target, 0, Bytes, Main));
  ok(cuEventRecordWithFlags(End, Main, CU_EVENT_RECORD_EXTERNAL));
  ok(cuMemsetD8Async(Target, 1, Bytes, Main));
  CUgraphExec Graph = endCapture();
  for (float Expected : {1.0F, 3.0F}) {
    ok(cuGraphLaunch(Graph, Main));
    float Time = 0;
    EXPECT_EQ(cuEventElapsedTime(&Time, Start, End), CUDA_ERROR_NOT_READY);
    ok(cuEventSynchronize(End));
    ok(cuEventElapsedTime(&Time, Start, End));
    EXPECT_EQ(Time, Expected);
  }
  EXPECT_EQ(cuEventRecordWithFlags(End, Main, CU_EVENT_RECORD_EXTERNAL),
            CUDA_ERROR_ILLEGAL_STATE);
  expectReport("needs a capture");
}

TEST_F(Capture, RunsNothingAndReplaysWithFreshPinnedData) {
  CUdeviceptr Input = upload(ramp(0)), Output = upload(ramp(0));
  std::span<uint32_t> Buffer = pin(ramp(0));
  beginCapture();
  ok(cuMemcpyHtoDAsync(Input, Buffer.data(), Bytes, Main));
  ok(launch("increment", Main, Input, Output));
  CUgraphExec Graph = endCapture();
  EXPECT_EQ(download(Output), ramp(0));
  for (uint32_t Value : {10, 20}) {
    std::fill(Buffer.begin(), Buffer.end(), Value);
    ok(cuGraphLaunch(Graph, Main));
    EXPECT_EQ(download(Output), Words(Count, Value + 1));
  }
}

TEST_F(Capture, AGraphMustNotOutliveItsBuffers) {
  CUdeviceptr Target = allocate();
  std::span<uint32_t> Buffer = pin(ramp(0));
  beginCapture();
  ok(cuMemcpyHtoDAsync(Target, Buffer.data(), Bytes, Main));
  CUgraphExec Graph = endCapture();
  ok(cuMemFreeHost(Buffer.data()));
  ok(cuGraphLaunch(Graph, Main));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_ILLEGAL_ADDRESS);
  expectReport("has been freed");
}

TEST_F(Capture, RejectsWhatItCannotRecord) {
  CUdeviceptr Address = allocate();
  uint32_t Pageable = 0;
  const std::function<CUresult()> Calls[] = {
      [&] { return cuMemAlloc(&Address, 4); },
      [&] { return cuMemFree(Address); },
      [&] { return cuStreamSynchronize(Main); },
      [&] { return cuStreamQuery(Side); },
      [&] { return cuCtxSynchronize(); },
      [&] { return cuMemsetD8Async(Address, 0, 4, nullptr); },
      [&] { return cuMemcpyHtoDAsync(Address, &Pageable, 4, Main); }};
  for (const auto &Call : Calls) {
    beginCapture();
    EXPECT_EQ(Call(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    EXPECT_EQ(cuMemsetD8Async(Address, 0, 4, Main),
              CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    expectNoGraph();
  }
}

TEST_F(Capture, RejectsEventsThatCrossItsEdge) {
  beginCapture();
  EXPECT_EQ(cuStreamWaitEvent(Main, mark(Side), 0),
            CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  expectNoGraph();
  beginCapture();
  EXPECT_EQ(cuEventQuery(mark(Main)), CUDA_ERROR_CAPTURED_EVENT);
  expectNoGraph();
}

TEST_F(Capture, RejectsAnUnjoinedFork) {
  CUdeviceptr Address = allocate();
  beginCapture();
  ok(cuStreamWaitEvent(Side, mark(Main), 0));
  ok(cuMemsetD8Async(Address, 0, 4, Side));
  expectNoGraph(CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

TEST_F(Capture, BelongsToItsThread) {
  beginCapture();
  std::thread([&] {
    ok(cuCtxSetCurrent(Context));
    allocate();
    expectNoGraph(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  }).join();
}

TEST_F(Capture, InGlobalModeRestrictsOtherThreads) {
  ok(cuStreamBeginCapture(Main, CU_STREAM_CAPTURE_MODE_GLOBAL));
  std::thread([&] {
    ok(cuCtxSetCurrent(Context));
    CUdeviceptr Address = 0;
    EXPECT_EQ(cuMemAlloc(&Address, 4), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }).join();
  expectNoGraph();
}

} // namespace
} // namespace ingot::sim
