#include "runtime/engine/cuda/Blas.h"
#include "runtime/engine/cuda/Dnn.h"
#include "runtime/engine/cuda/Kernels.h"
#include "test/runtime/Simulated.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

using testing::Each;

namespace ingot::runtime::test {
namespace {

constexpr int64_t Width = 64;
using Row = std::array<float, Width>;

Row rowOf(float Value) {
  Row Values;
  Values.fill(Value);
  return Values;
}

class CudaDevice : public Simulated {
protected:
  /// The train list is one `accumulate`.
  CudaDevice() {
    auto Add = [&](const char *Name, abi::Role Role) {
      return addTensor(Program, Name, Role, abi::F32, {Width});
    };
    In = Add("in", abi::ROLE_INPUT);
    Total = Add("total", abi::ROLE_STATE);
    Report = Add("report", abi::ROLE_REPORT);
    *Program.mutable_train()->add_commands()->mutable_launch() =
        launchOf(Program, "accumulate", 2, Width / 2,
                 {In.slice(), Total.slice(), Report.slice()});
  }

  void expectRefusal(const Settings &Values,
                     const testing::Matcher<std::string> &Message) {
    simulate(Values,
             [&] { EXPECT_THAT(errorOf([&] { onCuda(Program); }), Message); });
  }

  abi::Program Program = cudaProgram();
  abi::Tensor In, Total, Report;
};

TEST_F(CudaDevice, StartsAsZerosInOneAllocation) {
  abi::Tensor Scratch = Total;
  Scratch.mutable_slice()->set_arena(abi::TEMPORARY);
  Program.set_arena_bytes(abi::TEMPORARY, sizeof(Row));
  simulate({}, [&] {
    Executor Exec = onCuda(Program);
    for (const abi::Tensor &Tensor : {In, Total, Report, Scratch})
      EXPECT_THAT(Exec.get<Row>(Tensor), Each(0));
    Exec.poisonTemporaries();
    EXPECT_THAT(Exec.get<Row>(Scratch), Each(testing::IsNan()));
    EXPECT_THAT(Exec.get<Row>(Report), Each(0));
    Scratch.mutable_slice()->set_offset(4);
    EXPECT_THAT(errorOf([&] { Exec.get<Row>(Scratch); }), mentions("outside"));
  });
  EXPECT_EQ(counted("/allocations"), 1);
}

TEST_F(CudaDevice, ReplaysAListAsAGraphOnNewInputs) {
  simulate({}, [&] {
    Executor Exec = onCuda(Program);
    for (float Value : {8, 16, 32, 64}) {
      Exec.set(In, rowOf(Value));
      Exec.run(Program.train());
    }
    EXPECT_THAT(Exec.get<Row>(Total), Each(1 + 4 + 16 + 64));
  });
  EXPECT_EQ(counted("/launches_outside_graphs"), 1);
  EXPECT_EQ(counted("/graph_launches"), 3);
}

TEST_F(CudaDevice, EachBatchInFlightKeepsItsInputsAndReports) {
  auto Stream = [&](int Batches) {
    Executor Exec = onCuda(Program);
    Device &Gpu = Exec.device();
    ASSERT_EQ(Gpu.depth(), 2U);
    float Expected = 0;
    for (int Batch = 0; Batch <= Batches; ++Batch) {
      if (Batch < Batches) {
        std::memcpy(Gpu.stage().data(), rowOf(Batch + 1).data(), sizeof(Row));
        Exec.device().submit(Exec.prepared(Program.train()));
      }
      if (Batch == 0)
        continue;
      Row Reported;
      std::memcpy(Reported.data(), Gpu.collect().data(), sizeof(Row));
      Expected = Expected / 2 + Batch;
      EXPECT_THAT(Reported, Each(Expected)) << "batch " << Batch;
    }
  };
  for (int Seed = 0; Seed < 8; ++Seed)
    simulate({{"SEED", std::to_string(Seed)}}, [&] { Stream(12); });

  // One wait for each batch, and nothing else that grows.
  int64_t Waits = counted("/host_waits");
  int64_t Pinned = counted("/pinned_allocations");
  simulate({}, [&] { Stream(20); });
  EXPECT_EQ(counted("/host_waits"), Waits + 8);
  EXPECT_EQ(counted("/pinned_allocations"), Pinned);
}

TEST_F(CudaDevice, MayBeDestroyedWithBatchesInFlight) {
  auto Abandon = [&] {
    for (int Round = 0; Round < 2; ++Round) {
      Executor Exec = onCuda(Program);
      Exec.device().submit(Exec.prepared(Program.train()));
      Exec.device().submit(Exec.prepared(Program.train()));
    }
  };
  simulate({}, [&] { EXPECT_EQ(printedBy(Abandon), ""); });
  EXPECT_EQ(counted("/kernel_launches"), 4);
}

TEST_F(CudaDevice, AKernelsFaultBecomesAnError) {
  Program.mutable_kernels(0)->set_groups(1000);
  simulate({}, [&] {
    Executor Exec = onCuda(Program);
    Exec.device().submit(Exec.prepared(Program.train()));
    EXPECT_THAT(errorOf([&] { Exec.device().collect(); }),
                mentions("driver failed in cuEventSynchronize", "CUDA_ERROR_"));
  });
}

TEST_F(CudaDevice, NamesAKernelThatIsMissingOrCannotStart) {
  Program.mutable_kernels(0)->set_lanes(2048);
  simulate({}, [&] {
    EXPECT_THAT(errorOf([&] { onCuda(Program).run(Program.train()); }),
                mentions("launching kernel 'accumulate'"));
  });
  Program.mutable_kernels(0)->set_name("absent");
  expectRefusal({}, mentions("kernel 'absent'", "CUDA_ERROR_NOT_FOUND"));
}

TEST_F(CudaDevice, SaysWhatToDoWithoutALibrary) {
  simulate({}, [] {
    EXPECT_THAT(errorOf([] { cuda::Driver("./absent.so"); }),
                mentions("no NVIDIA driver", "--target cpu", "absent.so"));
    EXPECT_THAT(errorOf([] { cuda::Driver("libm.so.6"); }),
                mentions("too old", "no function cuInit"));
    cuda::Driver Cu;
    EXPECT_THAT(errorOf([&] { cuda::Blas(Cu, "./absent.so"); }),
                mentions("need cuBLASLt", "LD_LIBRARY_PATH", "absent.so.13",
                         "absent.so.12"));
    EXPECT_THAT(errorOf([&] { cuda::Dnn(Cu, "./absent.so"); }),
                mentions("need cuDNN", "LD_LIBRARY_PATH", "absent.so"));
  });
  simulate({{"DRIVER", "12040"}}, [&] {
    cuda::Driver Cu;
    EXPECT_THAT(errorOf([&] { cuda::Blas(Cu, "./absent.so"); }),
                mentions(".13: needs a driver for CUDA 13", "for CUDA 12.4"));
  });
}

TEST_F(CudaDevice, RecognizesTheToolkitsStub) {
  if (!std::filesystem::exists(INGOT_STUB_DRIVER))
    GTEST_SKIP() << "the toolkit has no stub";
  simulate({}, [] {
    EXPECT_THAT(errorOf([] { cuda::Driver(INGOT_STUB_DRIVER); }),
                mentions("toolkit's stub", "LD_LIBRARY_PATH"));
  });
}

TEST_F(CudaDevice, SaysWhatToDoOnAMachineThatCannotRunIt) {
  expectRefusal({{"DEVICES", "0"}}, mentions("no GPU", "CUDA_VISIBLE_DEVICES"));
  expectRefusal({{"DRIVER", "11080"}}, mentions("too old", "11.8", "525"));
  expectRefusal({{"CHIP", "70"}}, mentions("(sm_70) is too old", "sm_75"));
  expectRefusal({{"CHIP", "75"}},
                mentions("no kernels for", "--target cuda:sm_75"));
  Program.set_arena_bytes(abi::TEMPORARY, 3 << 20);
  expectRefusal({{"MEMORY", "2097152"}},
                mentions("needs 3.00 MiB", "2.00 MiB free", "memory=1 MiB"));
  Program.set_arena_bytes(abi::TEMPORARY, UINT64_MAX);
  expectRefusal({}, mentions("out of GPU memory"));
  std::string &Ptx = *Program.mutable_cuda()->mutable_ptx();
  Ptx.replace(Ptx.find("7.0"), 3, "8.8");
  expectRefusal({{"DRIVER", "12000"}}, mentions("too old to compile", "12.0"));
}

TEST(Cubins, FitTheirOwnMajorVersionFromTheirMinorOn) {
  abi::CudaTarget Target;
  for (uint32_t Chip : {86, 80, 90, 103})
    Target.add_cubins()->set_chip(Chip);
  auto ChosenFor = [&](uint32_t Chip) {
    const abi::Cubin *Chosen = cuda::chooseCubin(Target, Chip);
    return Chosen ? Chosen->chip() : 0;
  };
  EXPECT_EQ(ChosenFor(80), 80U);
  EXPECT_EQ(ChosenFor(89), 86U);
  EXPECT_EQ(ChosenFor(90), 90U);
  for (uint32_t Chip : {75, 100, 120})
    EXPECT_EQ(ChosenFor(Chip), 0U);
}

/// A cubin for sm_80 that is all header, followed in this executable by its PTX
/// as in a serialized CudaTarget, which is where the simulator looks.
struct Embedded {
  Elf64_Ehdr Cubin;
  char PtxTag;
  char PtxBytes;
  std::array<char, 73> Ptx;
};
constexpr Embedded Idle = [] {
  Elf64_Ehdr Header{};
  std::copy_n(ELFMAG, SELFMAG, Header.e_ident);
  Header.e_ident[EI_ABIVERSION] = 8;
  Header.e_machine = EM_CUDA;
  Header.e_flags = 80 << 8;
  Header.e_shoff = sizeof(Header);
  return Embedded{
      Header, 0x12, 72,
      std::to_array(".version 7.0\n.target sm_80\n.address_size 64\n"
                    ".visible .entry idle(){ret;}")};
}();

TEST_F(CudaDevice, LoadsTheCubinThatFitsOrElseThePtx) {
  Program = cudaProgram();
  launchOf(Program, "idle", 1, 1, {});
  abi::CudaTarget &Target = *Program.mutable_cuda();
  Target.set_ptx(Idle.Ptx.data());
  Target.add_cubins()->set_chip(80);
  Target.mutable_cubins(0)->set_code(&Idle.Cubin, sizeof(Idle.Cubin));

  auto Load = [&] { onCuda(Program); };
  simulate({{"CHIP", "86"}}, Load);
  EXPECT_EQ(counted("/cubin_loads"), 1);
  EXPECT_EQ(counted("/ptx_loads"), 0);
  for (const Settings &Other :
       {Settings{{"CHIP", "90"}}, Settings{{"DRIVER", "12040"}}}) {
    simulate(Other, Load);
    EXPECT_EQ(counted("/cubin_loads"), 0);
    EXPECT_EQ(counted("/ptx_loads"), 1);
  }
  Target.clear_ptx();
  expectRefusal({{"DRIVER", "12040"}},
                mentions("no kernels for", "refuses the kernels for sm_80"));
}

} // namespace
} // namespace ingot::runtime::test
