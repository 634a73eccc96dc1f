#include "test/simulator/libraries/tests/Fixture.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace ingot::sim {

using testing::internal::CaptureStderr;
using testing::internal::GetCapturedStderr;

Words ramp(uint32_t First) {
  Words Values(Count);
  std::iota(Values.begin(), Values.end(), First);
  return Values;
}

void ok(int Status) { EXPECT_EQ(Status, 0); }

void Simulator::SetUp() {
  CaptureStderr();
  set("INGOT_SIM_PLANTED", "1");
  start();
}

void Simulator::TearDown() {
  ok(cuDevicePrimaryCtxRelease(0));
  for (const char *Name : Variables)
    unsetenv(Name);
  EXPECT_EQ(GetCapturedStderr(), "");
}

void Simulator::start() {
  ok(cuInit(0));
  ok(cuDevicePrimaryCtxRetain(&Context, 0));
  ok(cuCtxSetCurrent(Context));
  ok(cuModuleLoadData(&Module, Ptx));
  Main = newStream();
  Side = newStream();
}

void Simulator::set(const char *Name, const std::string &Value) {
  setenv(Name, Value.c_str(), 1);
  Variables.push_back(Name);
}

void Simulator::restart(const char *Name, const std::string &Value) {
  ok(cuDevicePrimaryCtxRelease(0));
  set(Name, Value);
  start();
}

void Simulator::expectReport(const char *Pattern) {
  EXPECT_THAT(GetCapturedStderr(),
              testing::ContainsRegex(std::string("^cuda-sim: .*") + Pattern));
  CaptureStderr();
}

CUstream Simulator::newStream(unsigned Flags) {
  CUstream Stream = nullptr;
  ok(cuStreamCreate(&Stream, Flags));
  return Stream;
}

CUdeviceptr Simulator::allocate(size_t Size) {
  CUdeviceptr Address = 0;
  ok(cuMemAlloc(&Address, Size));
  return Address;
}

std::span<uint32_t> Simulator::pin(const Words &Values) {
  void *Pointer = nullptr;
  ok(cuMemHostAlloc(&Pointer, Values.size() * sizeof(uint32_t), 0));
  std::span Pinned(static_cast<uint32_t *>(Pointer), Values.size());
  std::copy(Values.begin(), Values.end(), Pinned.begin());
  return Pinned;
}

CUevent Simulator::mark(CUstream Stream) {
  CUevent Event = nullptr;
  ok(cuEventCreate(&Event, CU_EVENT_DEFAULT));
  ok(cuEventRecord(Event, Stream));
  return Event;
}

CUresult Simulator::launch(const char *Name, CUstream Stream,
                           CUdeviceptr Source, CUdeviceptr Target,
                           uint64_t Number, unsigned Threads) const {
  CUfunction Function = nullptr;
  ok(cuModuleGetFunction(&Function, Module, Name));
  void *Arguments[] = {&Source, &Target, &Number};
  return cuLaunchKernel(Function, 1, 1, 1, Threads, 1, 1, 0, Stream, Arguments,
                        nullptr);
}

void Simulator::beginCapture() const {
  ok(cuStreamBeginCapture(Main, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
}

CUgraphExec Simulator::endCapture() const {
  CUgraph Graph = nullptr;
  CUgraphExec Executable = nullptr;
  ok(cuStreamEndCapture(Main, &Graph));
  ok(cuGraphInstantiate(&Executable, Graph, 0));
  ok(cuGraphDestroy(Graph));
  return Executable;
}

} // namespace ingot::sim
