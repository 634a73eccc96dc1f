/// \file
/// Contexts, memory, modules and the faults of kernels.

#include "test/simulator/libraries/tests/Fixture.h"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <thread>

namespace ingot::sim {
namespace {

using Kernels = Simulator;

TEST_F(Kernels, RunInBounds) {
  CUdeviceptr Target = allocate();
  ok(launch("increment", Main, upload(ramp(0)), Target));
  EXPECT_EQ(download(Target), ramp(1));
}

TEST_F(Kernels, OutOfBoundsIsCaughtAndSticks) {
  ok(launch("increment", Main, upload(ramp(0)), allocate(), /*Number=*/4));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_ILLEGAL_ADDRESS);
  expectReport("increment");
  CUdeviceptr Address = 0;
  EXPECT_EQ(cuMemAlloc(&Address, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Kernels, AnAlignedShiftPasses) {
  CUdeviceptr Target = allocate();
  ok(launch("increment", Main, upload(Words(Count + 1, 7)), Target, 4));
  EXPECT_EQ(download(Target), Words(Count, 8));
}

TEST_F(Kernels, MisalignmentIsCaught) {
  ok(launch("increment", Main, upload(Words(Count + 1, 7)), allocate(), 2));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_MISALIGNED_ADDRESS);
  expectReport("increment");
}

TEST_F(Kernels, ABarrierPasses) {
  Words Values = ramp(5);
  CUdeviceptr Target = allocate();
  ok(launch("reverse", Main, upload(Values), Target));
  std::reverse(Values.begin(), Values.end());
  EXPECT_EQ(download(Target), Values);
}

TEST_F(Kernels, AMissingBarrierIsCaught) {
  ok(launch("reverse", Main, upload(ramp(5)), allocate(), /*Number=*/1));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("reverse.*shared.*races");
}

TEST_F(Kernels, FreshMemoryCannotBeLoaded) {
  // A copy passes on that its source holds nothing.
  CUdeviceptr Source = upload(ramp(0));
  ok(cuMemcpyDtoDAsync(Source, allocate(), 4, Main));
  ok(launch("increment", Main, Source, allocate()));
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("increment");
}

TEST_F(Kernels, TooLargeABlockIsRefusedAtOnce) {
  EXPECT_EQ(launch("increment", Main, 0, 0, 0, 1025), CUDA_ERROR_INVALID_VALUE);
  expectReport("increment");
  ok(cuStreamSynchronize(Main));
}

TEST_F(Kernels, MustAskForMoreSharedMemoryThanTheDefault) {
  CUfunction Function = nullptr;
  ok(cuModuleGetFunction(&Function, Module, "increment"));
  CUdeviceptr Source = upload(ramp(0)), Target = allocate();
  uint64_t Number = 0;
  void *Arguments[] = {&Source, &Target, &Number};
  auto Launch = [&] {
    return cuLaunchKernel(Function, 1, 1, 1, Count, 1, 1, 50000, Main,
                          Arguments, nullptr);
  };
  auto Allow = [&](int Bytes) {
    return cuFuncSetAttribute(
        Function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, Bytes);
  };
  EXPECT_EQ(Launch(), CUDA_ERROR_INVALID_VALUE);
  expectReport("may have only 49152 bytes");
  EXPECT_EQ(Allow(1 << 20), CUDA_ERROR_INVALID_VALUE);
  expectReport("this chip cannot give");
  ok(Allow(50000));
  ok(Launch());
  EXPECT_EQ(download(Target), ramp(1));
}

TEST_F(Kernels, AFaultThatNothingWaitsForIsStillFound) {
  ok(launch("increment", Main, 0, allocate()));
  EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_ILLEGAL_ADDRESS);
  expectReport("increment");
  ok(cuDevicePrimaryCtxRetain(&Context, 0));
}

using Memory = Simulator;

TEST_F(Memory, RunsOut) {
  restart("INGOT_SIM_MEMORY", "1000");
  CUdeviceptr First = allocate(600), Second = 0;
  EXPECT_EQ(cuMemAlloc(&Second, 401), CUDA_ERROR_OUT_OF_MEMORY);
  ok(cuMemAlloc(&Second, 400));
  ok(cuMemFree(First));
  size_t Free = 0, Total = 0;
  ok(cuMemGetInfo(&Free, &Total));
  EXPECT_EQ(Free, 600U);
  EXPECT_EQ(Total, 1000U);
}

TEST_F(Memory, StartsPoisoned) {
  CUdeviceptr Address = allocate();
  ok(cuMemsetD8Async(Address, 1, 4, Main));
  EXPECT_EQ(download(Address, 2), (Words{0x01010101, 0xffffffff}));
}

TEST_F(Memory, CopiesStayInBounds) {
  Words Values(Count + 1);
  EXPECT_EQ(cuMemcpyHtoDAsync(allocate(), Values.data(), Bytes + 1, Main),
            CUDA_ERROR_INVALID_VALUE);
  expectReport("out of bounds");
  EXPECT_EQ(cuMemcpyDtoHAsync(pin({0}).data(), allocate(), 5, Main),
            CUDA_ERROR_INVALID_VALUE);
  expectReport("out of bounds of their pinned buffer");
}

TEST_F(Memory, AFreedAddressStaysInvalid) {
  CUdeviceptr Address = allocate();
  ok(cuMemFree(Address));
  EXPECT_NE(allocate(), Address);
  EXPECT_EQ(cuMemFree(Address), CUDA_ERROR_INVALID_VALUE);
  expectReport("no allocation starts");
}

using Contexts = Simulator;

TEST_F(Contexts, AreCurrentPerThread) {
  std::thread([&] {
    EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_INVALID_CONTEXT);
    ok(cuCtxSetCurrent(Context));
    ok(cuStreamSynchronize(Main));
  }).join();
  expectReport("no current context");
}

TEST_F(Contexts, NeedADevice) {
  ok(cuDevicePrimaryCtxRelease(0));
  set("INGOT_SIM_DEVICES", "0");
  EXPECT_EQ(cuInit(0), CUDA_ERROR_NO_DEVICE);
  set("INGOT_SIM_DEVICES", "2");
  ok(cuInit(0));
  CUdevice Device = 0;
  ok(cuDeviceGet(&Device, 1));
  EXPECT_EQ(cuDeviceGet(&Device, 2), CUDA_ERROR_INVALID_DEVICE);
  ok(cuDevicePrimaryCtxRetain(&Context, 0));
}

TEST_F(Contexts, NoticeStaleHandles) {
  ok(cuStreamDestroy(Side));
  newStream();
  EXPECT_EQ(cuStreamSynchronize(Side), CUDA_ERROR_INVALID_HANDLE);
  expectReport("not a live stream");
}

TEST(Exports, LeaveOutTheOldAbi) {
  EXPECT_TRUE(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
  EXPECT_FALSE(dlsym(RTLD_DEFAULT, "cuMemAlloc"));
}

class Modules : public Simulator {
protected:
  CUresult loadEdited(const std::string &Old, const char *New) {
    std::string Text = Ptx;
    Text.replace(Text.find(Old), Old.size(), New);
    return cuModuleLoadData(&Module, Text.c_str());
  }
};

TEST_F(Modules, ACubinRunsAsThePtxThatFollowsIt) {
  for (auto [Chip, Cubin] : {std::pair("86", Cubin80), {"90", Cubin90}}) {
    restart("INGOT_SIM_CHIP", Chip);
    ok(cuModuleLoadData(&Module, Cubin));
    CUdeviceptr Target = allocate();
    ok(launch("increment", Main, upload(ramp(0)), Target));
    EXPECT_EQ(download(Target), ramp(1));
  }
}

TEST_F(Modules, ACubinMustFitTheChip) {
  for (auto [Chip, Cubin] : {std::pair("80", Cubin90), {"90", Cubin80}}) {
    restart("INGOT_SIM_CHIP", Chip);
    EXPECT_EQ(cuModuleLoadData(&Module, Cubin), CUDA_ERROR_NO_BINARY_FOR_GPU);
  }
}

TEST_F(Modules, ACubinFromElsewhereIsRefused) {
  std::string Copy(Cubin80, Cubin90);
  ok(cuModuleLoadData(&Module, Copy.data()));
  Copy[sizeof(Elf64_Ehdr) + 1] ^= 1;
  EXPECT_EQ(cuModuleLoadData(&Module, Copy.data()),
            CUDA_ERROR_NO_BINARY_FOR_GPU);
}

TEST_F(Modules, PtxMustFitTheChipAndTheDriver) {
  ok(loadEdited("sm_75", "sm_80"));
  EXPECT_EQ(loadEdited("sm_75", "sm_86"), CUDA_ERROR_NO_BINARY_FOR_GPU);
  restart("INGOT_SIM_DRIVER", "12090");
  ok(loadEdited("7.0", "8.8"));
  EXPECT_EQ(loadEdited("7.0", "9.0"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

TEST_F(Modules, BadPtxIsExplained) {
  EXPECT_EQ(loadEdited("mul.wide", "mull.wide"), CUDA_ERROR_INVALID_PTX);
  expectReport("mull");
}

} // namespace
} // namespace ingot::sim
