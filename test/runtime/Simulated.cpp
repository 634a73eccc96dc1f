#include "test/runtime/Simulated.h"

#include "runtime/engine/core/Program.h"
#include "runtime/engine/cuda/CudaDevice.h"

#include <nlohmann/json.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace ingot::runtime::test {

static constexpr const char *Ptx = R"(
.version 7.0
.target sm_80
.address_size 64

.visible .entry accumulate(.param .u64 in, .param .u64 total,
                           .param .u64 report)
{
  .reg .b32 %r<4>;
  .reg .b64 %rd<4>;
  .reg .f32 %f<2>;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %ntid.x;
  mov.u32 %r2, %tid.x;
  mad.lo.s32 %r3, %r0, %r1, %r2;
  mul.wide.u32 %rd0, %r3, 4;
  ld.param.u64 %rd1, [in];
  ld.param.u64 %rd2, [total];
  ld.param.u64 %rd3, [report];
  add.s64 %rd1, %rd1, %rd0;
  add.s64 %rd2, %rd2, %rd0;
  add.s64 %rd3, %rd3, %rd0;
  ld.global.f32 %f0, [%rd1];
  ld.global.f32 %f1, [%rd2];
  fma.rn.f32 %f1, %f1, 0f3F000000, %f0;
  st.global.f32 [%rd2], %f1;
  st.global.f32 [%rd3], %f1;
  ret;
}

.visible .entry nothing()
{
  ret;
}

.visible .entry finish(.param .u64 result, .param .u64 bias,
                       .param .u64 preactivation, .param .u64 activation)
{
  .reg .pred %p<2>;
  .reg .b32 %r<5>;
  .reg .b64 %rd<6>;
  .reg .f32 %f<4>;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %ntid.x;
  mov.u32 %r2, %tid.x;
  mad.lo.s32 %r3, %r0, %r1, %r2;
  mul.wide.u32 %rd0, %r3, 4;
  mul.wide.u32 %rd1, %r2, 4;
  ld.param.u64 %rd2, [result];
  ld.param.u64 %rd3, [bias];
  ld.param.u64 %rd4, [preactivation];
  ld.param.u64 %rd5, [activation];
  add.s64 %rd2, %rd2, %rd0;
  add.s64 %rd3, %rd3, %rd1;
  add.s64 %rd4, %rd4, %rd0;
  ld.global.f32 %f0, [%rd2];
  ld.global.f32 %f1, [%rd3];
  add.rn.f32 %f0, %f0, %f1;
  st.global.f32 [%rd4], %f0;
  // GELU is x / (1 + 2^(x * (-2.3022082 - 0.10294324 * x * x))).
  mul.rn.f32 %f2, %f0, %f0;
  fma.rn.f32 %f2, %f2, 0fBDD2D3E8, 0fC0135761;
  mul.rn.f32 %f2, %f2, %f0;
  ex2.approx.f32 %f2, %f2;
  add.rn.f32 %f2, %f2, 0f3F800000;
  div.rn.f32 %f2, %f0, %f2;
  max.f32 %f3, %f0, 0f00000000;
  ld.global.u32 %r4, [%rd5];
  setp.eq.s32 %p0, %r4, 1;
  setp.eq.s32 %p1, %r4, 2;
  selp.f32 %f0, %f3, %f0, %p0;
  selp.f32 %f0, %f2, %f0, %p1;
  st.global.f32 [%rd2], %f0;
  ret;
}
)";

abi::Program cudaProgram() {
  abi::Program Program = emptyProgram();
  Program.mutable_cuda()->set_ptx(Ptx);
  Program.mutable_cuda()->set_ptx_chip(80);
  return Program;
}

abi::Launch launchOf(abi::Program &Program, const std::string &Kernel,
                     uint64_t Groups, uint32_t Lanes,
                     const std::vector<abi::Slice> &Arguments) {
  abi::Launch Launch;
  Launch.set_kernel(Program.kernels_size());
  Launch.mutable_arguments()->Add(Arguments.begin(), Arguments.end());
  abi::Kernel &Added = *Program.add_kernels();
  Added.set_name(Kernel);
  Added.set_groups(Groups);
  Added.set_lanes(Lanes);
  return Launch;
}

abi::Launch launchOfNothing(abi::Program &Program) {
  return launchOf(Program, "nothing", 1, 1, {});
}

Executor onCuda(const abi::Program &Program) {
  verifyProgram(Program);
  return {Program, makeCudaDevice(Program)};
}

std::string printedBy(const std::function<void()> &Body) {
  testing::internal::CaptureStderr();
  EXPECT_NO_THROW(Body());
  return testing::internal::GetCapturedStderr();
}

void Simulated::simulateEach(unsigned Processes, const Settings &Values,
                             const std::function<void(unsigned)> &Body) {
  std::filesystem::remove("counts.json");
  (void)std::fflush(nullptr);
  std::vector<pid_t> Children;
  for (unsigned Number = 0; Number < Processes; ++Number) {
    Children.push_back(::fork());
    ASSERT_GE(Children.back(), 0);
    if (Children.back() != 0)
      continue;
    ::setenv("INGOT_SIM_STATS", Number == 0 ? "counts.json" : "", 1);
    for (const auto &[Name, Value] : Values)
      ::setenv(("INGOT_SIM_" + Name).c_str(), Value.c_str(), 1);
    EXPECT_NO_THROW(Body(Number));
    std::exit(HasFailure() ? 1 : 0);
  }
  for (pid_t Child : Children) {
    int Status = -1;
    ::waitpid(Child, &Status, 0);
    EXPECT_EQ(Status, 0) << "with " << testing::PrintToString(Values);
  }
}

void Simulated::simulate(const Settings &Values,
                         const std::function<void()> &Body) {
  simulateEach(1, Values, [&](unsigned) { Body(); });
}

int64_t Simulated::counted(const std::string &Path) {
  return nlohmann::json::parse(slurp("counts.json"))
      .at(nlohmann::json::json_pointer(Path));
}

} // namespace ingot::runtime::test
