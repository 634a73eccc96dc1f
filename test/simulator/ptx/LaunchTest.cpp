#include "test/simulator/ptx/TestDevice.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <set>

using namespace ingot::ptx;
using enum Fault::Kind;

namespace {

/// The fault must show in every order of threads that is tried.
void expectFault(Fault::Kind Cause, const std::string &Body,
                 uint32_t Threads = 1, uint32_t Blocks = 1) {
  SCOPED_TRACE(Body);
  for (uint64_t Seed = 0; Seed < 8; ++Seed)
    faultOf(Cause, [&] { TestDevice().run(Body, Threads, Blocks, Seed); });
}

/// Declares a word of shared memory for each of 64 threads, its own at %d1.
const std::string Shared = ".shared .align 4 .b8 s[256];"
                           "mad.wide.u32 %d1, %t, 4, s;";
const std::string IfFirst = "setp.eq.b32 %p1, %t, 0; @%p1 ";

TEST(Launch, RunsEveryThreadOnce) {
  for (uint64_t Seed = 0; Seed < 8; ++Seed) {
    TestDevice D;
    uint64_t Executed = D.runModule(testModule(R"(
        mad.lo.s32 %r0, %ctaid.y, %nctaid.x, %ctaid.x;
        mad.lo.s32 %r0, %r0, %ntid.z, %tid.z;
        mad.lo.s32 %r0, %r0, %ntid.y, %tid.y;
        mad.lo.s32 %r0, %r0, %ntid.x, %tid.x;
        mad.wide.u32 %d0, %r0, 4, %buffer;
        mad.lo.s32 %r1, %warpid, WARP_SZ, %laneid;
        st.global.b32 [%d0], %r1;)"),
                                    {5, 4, 2}, {3, 2}, Seed);
    EXPECT_EQ(Executed, 240 * 11);
    EXPECT_EQ(D.BytesStored, 240 * 4);
    EXPECT_EQ(D.BytesLoaded, 0);
    for (uint32_t N = 0; N < 240; ++N)
      ASSERT_EQ(D.Words[N], N % 40);
  }
}

TEST(Launch, OrderFollowsTheSeed) {
  auto FirstToRun = [](uint32_t Threads, uint32_t Blocks, uint64_t Seed) {
    return faultOf(Trap,
                   [&] { TestDevice().run("trap;", Threads, Blocks, Seed); });
  };
  std::set<std::string> Threads, Blocks;
  for (uint64_t Seed = 0; Seed < 8; ++Seed) {
    EXPECT_EQ(FirstToRun(64, 64, Seed), FirstToRun(64, 64, Seed));
    Threads.insert(FirstToRun(64, 1, Seed));
    Blocks.insert(FirstToRun(1, 64, Seed));
  }
  EXPECT_GT(Threads.size(), 4);
  EXPECT_GT(Blocks.size(), 4);
}

TEST(Launch, NoThreadInheritsARegister) {
  TestDevice D;
  D.run("st.global.b32 [%mine], %r1; mov.b32 %r1, 0;", 64);
  for (uint32_t N = 0; N < 64; ++N)
    EXPECT_TRUE(std::isnan(std::bit_cast<float>(D.Words[N]))) << N;
}

TEST(Launch, BarriersOrderSharedAndGlobalMemory) {
  TestDevice D;
  D.run(Shared + R"(
      st.shared.b32 [%d1], %t;
      bar.sync 0;
      xor.b32 %r1, %t, 63;
      mad.wide.u32 %d2, %r1, 4, s;
      ld.shared.b32 %r2, [%d2];
      st.global.b32 [%mine], %r2;
      bar.sync 0;
      st.shared.b32 [%d1], 0;
      ld.global.b32 %r3, [%buffer];
      st.global.b32 [%mine+256], %r3;)",
        64);
  for (uint32_t N = 0; N < 64; ++N) {
    EXPECT_EQ(D.Words[N], 63 - N);
    EXPECT_EQ(D.Words[64 + N], 63);
  }
}

TEST(Launch, Shuffles) {
  TestDevice D;
  D.run(R"(
      mov.b32 %r0, %t;
      shfl.sync.bfly.b32 %r0, %r0, 5, 31, -1;
      shfl.sync.down.b32 %r1|%p1, %t, 3, 31, -1;
      @!%p1 add.s32 %r1, %r1, 100;
      shfl.sync.up.b32 %r2, %t, 2, 0x1800, -1;
      shfl.sync.idx.b32 %r3, %t, 1, 0x101F, -1;
      st.global.v4.b8 [%mine], {%r0, %r1, %r2, %r3};)",
        64);
  for (uint32_t N = 0; N < 64; ++N) {
    uint32_t Down = N % 32 < 29 ? N + 3 : N + 100, Up = N % 8 < 2 ? N : N - 2;
    EXPECT_EQ(D.Words[N],
              (N ^ 5) | Down << 8 | Up << 16 | (N / 16 * 16 + 1) << 24);
  }
}

TEST(Launch, HalvesOfAWarpShuffleApart) {
  TestDevice D;
  D.run(R"(
      setp.lt.u32 %p1, %t, 16;
      @%p1 shfl.sync.bfly.b32 %r0, %t, 1, 31, 0xFFFF;
      @!%p1 shfl.sync.bfly.b32 %r0, %t, 2, 31, 0xFFFF0000;
      st.global.b32 [%mine], %r0;)",
        32);
  for (uint32_t N = 0; N < 32; ++N)
    EXPECT_EQ(D.Words[N], N ^ (N < 16 ? 1 : 2));
}

TEST(Fault, NamesItsPlace) {
  EXPECT_EQ(faultOf(Misaligned,
                    [] {
                      TestDevice().run("mad.lo.s32 %r0, %ctaid.x, 8, %t;\n"
                                       "setp.eq.b32 %p0, %r0, 21;\n"
                                       "@%p0 st.global.b32 [%buffer+2], 0;",
                                       8, 4);
                    }),
            "kernel k, PTX line 12, block (2, 0, 0), thread (5, 0, 0): global "
            "store of 4 bytes at 0x700000000002 is misaligned");
}

TEST(Fault, OutOfBounds) {
  for (const char *Body :
       {"st.global.b8 [%buffer+1022], 0;", "st.global.b32 [%buffer+1020], 0;",
        "st.b8 [%buffer], 0; st.b32 [%buffer+1020], 0;",
        "st.global.b32 [%buffer+-4], 0;", "ld.b32 %r0, [0];",
        "ld.global.b32 %r0, [-4];", "ld.param.b32 %r0, [k_0+8];",
        ".shared .b32 a[2]; .shared .b32 b[2]; st.shared.b32 [a+8], 0;",
        ".shared .b32 a[2]; .shared .b32 b[2]; st.shared.b32 [b+-4], 0;",
        ".shared .b32 a; st.b32 [a], 0;", "st.shared.b32 [%buffer], 0;",
        ".local .b32 a[2]; st.local.b32 [a+8], 0;",
        ".global .b32 a[2]; ld.global.b32 %r0, [a+8];",
        ".global .b32 a[2]; st.global.b32 [a], 0;"})
    expectFault(OutOfBounds, Body);
}

TEST(Fault, DynamicSharedMemoryEndsWhereTheLaunchSays) {
  std::string Text =
      testModule("st.shared.b32 [s+8], 5; ld.shared.b32 %r0, [s+8];"
                 "st.global.b32 [%buffer], %r0;");
  Text.insert(Text.find(".visible"), ".extern .shared .align 16 .b8 s[];");
  TestDevice D;
  D.DynamicShared = 12;
  D.runModule(Text);
  EXPECT_EQ(D.Words[0], 5);
  D.DynamicShared = 8;
  faultOf(OutOfBounds, [&] { D.runModule(Text); });
}

TEST(Fault, Misaligned) {
  expectFault(Misaligned, "st.global.v4.b32 [%buffer+8], {0, 0, 0, 0};");
  expectFault(Misaligned, ".shared .align 4 .b8 s[16]; st.shared.b64 [s], 0;");
}

TEST(Fault, Uninitialized) {
  expectFault(Uninitialized, "st.b16 [%buffer], 0; ld.b32 %r0, [%buffer];");
  expectFault(Uninitialized, Shared + "ld.shared.b32 %r0, [%d1];");
  // Nothing is left over from another block or thread.
  expectFault(Uninitialized,
              Shared + "setp.eq.b32 %p1, %ctaid.x, 0;"
                       "@%p1 st.shared.b32 [s], 0; ld.shared.b32 %r0, [s];",
              1, 2);
  expectFault(Uninitialized,
              ".local .b32 l;" + IfFirst +
                  "st.local.b32 [l], 0; ld.local.b32 %r0, [l];",
              2);
}

TEST(Fault, SharedRaces) {
  std::string Filled = Shared + "st.shared.b32 [%d1], 0; bar.sync 0;";
  std::string Load = "ld.shared.b32 %r0, [s];", Store = "st.shared.b32 [s], 1;";
  std::string Meet = "shfl.sync.bfly.b32 %r1, %t, 1, 31, 3;";
  expectFault(Race, Filled + Store, 2);
  expectFault(Race, Filled + IfFirst + Store + Load, 64);
  expectFault(Race, Filled + Load + IfFirst + "st.shared.b8 [s+3], 1;", 2);
  // A shuffle orders no memory.
  expectFault(Race, Filled + Load + Meet + IfFirst + Store, 2);
  expectFault(Race, Filled + IfFirst + Store + Meet + Load, 2);
}

TEST(Fault, GlobalRaces) {
  expectFault(Race, "st.global.b32 [%buffer], %t;", 2);
  expectFault(Race, "bar.sync 0; st.global.b8 [%buffer], %ctaid.x; bar.sync 0;",
              1, 2);
  expectFault(Race, "st.b32 [%buffer], 1;" + IfFirst + "st.b32 [%buffer], 2;",
              2);
  expectFault(Race, "st.b32 [%mine], 1; ld.global.nc.b32 %r0, [%mine];");
  for (uint64_t Seed = 0; Seed < 8; ++Seed) {
    TestDevice D;
    D.run("st.b32 [%buffer], 1;");
    faultOf(Race, [&] {
      D.run("ld.b32 %r0, [%buffer]; bar.sync 0; setp.eq.b32 %p1, %ctaid.x, 0;"
            "@%p1 st.b32 [%buffer], 2;",
            1, 3, Seed);
    });
  }
}

TEST(Launch, NeighboringBytesAndEqualStoresDoNotRace) {
  TestDevice D;
  D.run("mad.wide.u32 %d0, %t, 1, %buffer; st.global.b8 [%d0], %t;"
        "st.global.b32 [%buffer+4], 9;",
        4);
  EXPECT_EQ(D.Words[0], 0x03020100);
  EXPECT_EQ(D.Words[1], 9);
}

TEST(Fault, Divergence) {
  std::string Shuffle = "shfl.sync.bfly.b32 %r0, %t, 1, 31, ";
  expectFault(Divergence, IfFirst + "ret; bar.sync 0;", 64);
  expectFault(Divergence, IfFirst + "bar.sync 0; @!%p1 bar.sync 0;", 64);
  expectFault(Divergence, IfFirst + "exit;" + Shuffle + "-1;", 32);
  expectFault(Divergence, IfFirst + "bar.sync 0;" + Shuffle + "-1;", 32);
  expectFault(Divergence, Shuffle + "3;", 4);
  expectFault(Divergence, Shuffle + "-1;", 3);
  expectFault(Divergence, IfFirst + Shuffle + "1;", 2);
}

TEST(Fault, Traps) {
  expectFault(Trap, "div.u32 %r0, 1, %t;");
  expectFault(Trap, "$T: .branchtargets $A; brx.idx 1, $T; $A:");
}

TEST(Fault, LaunchLimits) {
  auto ExpectRefused = [](const std::string &Signature, Dim3 Block, Dim3 Grid) {
    SCOPED_TRACE(Signature);
    faultOf(Launch, [&] {
      TestDevice().runModule(
          TestHeader + (".entry k" + Signature) + "{ trap; }", Block, Grid);
    });
  };
  std::string Pointer = "(.param .u64 p)";
  for (Dim3 Block : {Dim3{0}, {1025}, {1, 1, 65}, {32, 33}})
    ExpectRefused(Pointer, Block, {});
  for (Dim3 Grid : {Dim3{0}, {1U << 31}, {1, 65536}})
    ExpectRefused(Pointer, {}, Grid);
  ExpectRefused(Pointer + ".maxntid 64", {65}, {});
  ExpectRefused(Pointer + ".reqntid 64", {32}, {});
  ExpectRefused("(.param .u32 p)", {}, {});
}

TEST(Module, DescribesItsKernels) {
  Module M = Module::parse(std::string(TestHeader) + R"(
      .shared .align 8 .b8 used[24];
      .shared .align 8 .b8 unused[8];
      .visible .entry a(.param .u8 a_0, .param .u64 .ptr .global .align 16 a_1,
                        .param .align 4 .b8 a_2[12])
      .maxntid 128, 2 { st.shared.b8 [used], 0; })");
  EXPECT_EQ(M.Target, "sm_80");
  EXPECT_EQ(M.Chip, 80);
  EXPECT_EQ(M.Version, 78);
  EXPECT_EQ(M.find("b"), nullptr);
  const Kernel &K = *M.find("a");
  EXPECT_EQ(K.Parameters.at(1).Offset, 8);
  EXPECT_EQ(K.Parameters.at(2).Size, 12);
  EXPECT_EQ(K.ParameterBytes, 28);
  EXPECT_EQ(K.SharedBytes, 24);
  EXPECT_EQ(K.MaxThreads, (Dim3{128, 2}));
  EXPECT_FALSE(K.RequiredThreads);
}

TEST(Module, RefusesWhatItDoesNotKnow) {
  for (auto [Body, Message] :
       std::initializer_list<std::pair<const char *, const char *>>{
           {"frob.b32 %r0;", "line 10: frob.b32: unknown opcode"},
           {"add.foo.s32 %r0, 1, 1;", "unknown modifier .foo"},
           {"add.rn.rz.f32 %r0, %r0, %r0;", "unknown modifier .rz"},
           {"add.sat.s32 %r0, 1, 1;", "unknown modifier .sat"},
           {"div.f32 %r0, %r0, %r0;", "expected a rounding"},
           {"cvt.s32.f32 %r0, %r0;", "unknown combination"},
           {"add.s32 %r0, 1;", "expected 3 operands"},
           {"add.s32 %r0, %r8, 1;", "unknown name %r8"},
           {"add.s32 %d0, 1, 1;", "%d0 has the wrong width"},
           {"mov.b32 %tid.x, 1;", "must be a register"},
           {"ld.v4.b64 {%d0, %d1, %d2, %d3}, [%buffer];", "no such access"},
           {"st.param.b32 [k_0], 1;", "no such access"},
           {"bra $Nowhere;", "unknown label $Nowhere"},
           {"$A: $A:", "$A is defined twice"},
           {".shared .b8 s[49153];", "more than 48 KiB"},
           {".global .b8 g[1] = {1, 2};", "too many initial values"},
           {".frob;", "expected a name, not '.frob'"}}) {
    try {
      Module::parse(testModule(Body));
      ADD_FAILURE() << "accepted " << Body;
    } catch (const ParseError &E) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, Message, E.what());
    }
  }
}

TEST(Module, RefusesAKernelCutShort) {
  std::string Text = testModule(Shared + IfFirst +
                                "ld.v2.b32 {%r0, %r1}, [%d1+-8]; /* */"
                                ".pragma \"nounroll\";");
  for (size_t Size = Text.find(".visible") + 1; Size < Text.rfind('}'); ++Size)
    EXPECT_THROW(Module::parse(Text.substr(0, Size)), ParseError) << Size;
}

} // namespace
