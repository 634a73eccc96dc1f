/// \file
/// mma, ldmatrix and cp.async. The expected layouts are the PTX manual's rows
/// and columns, while the interpreter's come from CUTLASS.

#include "test/simulator/ptx/Numbers.h"
#include "test/simulator/ptx/TestDevice.h"

#include <gtest/gtest.h>

using namespace ingot::ptx;
using enum Fault::Kind;

namespace {

/// Gives each thread the four words from %d0 on.
const std::string OwnWords = "mad.wide.u32 %d0, %t, 16, %buffer;";
const std::string StoreOwn = "st.global.v4.b32 [%d0], {%r0, %r1, %r2, %r3};";
/// Declares 16 bytes of shared memory for each thread, its own at %d1.
const std::string Rows = OwnWords + ".shared .align 16 .b8 s[512];"
                                    "mad.wide.u32 %d1, %t, 16, s;";
const std::string StartCopy = "cp.async.cg.shared.global [%d1], [%d0], 16;";
const std::string Filled = Rows + StartCopy + "cp.async.wait_all; bar.sync 0;";

/// Its 16-bit elements count from 0.
TestDevice makeCounting() {
  TestDevice D;
  std::ranges::fill(D.Written, 1);
  for (uint32_t N = 0; N < D.Words.size(); ++N)
    D.Words[N] = (2 * N + 1) << 16 | 2 * N;
  return D;
}

void expectFault(Fault::Kind Cause, const std::string &Body,
                 uint32_t Threads = WarpSize) {
  SCOPED_TRACE(Body);
  for (uint64_t Seed = 0; Seed < 4; ++Seed)
    faultOf(Cause, [&] { makeCounting().run(Body, Threads, 1, Seed); });
}

int lhs(int Row, int Step) { return (Row * 7 + Step * Step * 3) % 23 - 11; }
int rhs(int Step, int Column) { return (Step * 5 + Column * 11) % 19 - 9; }

/// How many of the 128 sums are wrong.
int countWrongSums(const std::string &Name, Permuted Fragment) {
  TestDevice D = makeCounting();
  D.Fragment = Fragment;
  ShortFormat Format = ShortFormat::of(Type::named(Name).value_or(F16));
  auto Pair = [&](int Low, int High) -> uint32_t {
    return uint32_t(Format.narrow(High, Rounding::Nearest, false)) << 16 |
           Format.narrow(Low, Rounding::Nearest, false);
  };
  for (int Lane = 0; Lane < 32; ++Lane) {
    int Group = Lane >> 2, Step = Lane % 4 * 2;
    for (int N = 0; N < 4; ++N) {
      int Row = Group + N % 2 * 8, Column = Step + N / 2 * 8;
      D.Words[4 * Lane + N] = Pair(lhs(Row, Column), lhs(Row, Column + 1));
    }
    for (int N = 0; N < 2; ++N)
      D.Words[128 + 2 * Lane + N] =
          Pair(rhs(Step + 8 * N, Group), rhs(Step + 8 * N + 1, Group));
  }
  // The sums start as the lane's number, 1, 2 and 4.
  D.run(OwnWords + R"(
        ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%d0];
        mad.wide.u32 %d1, %t, 8, %buffer;
        ld.global.v2.b32 {%r4, %r5}, [%d1+512];
        cvt.rn.f32.u32 %r6, %t;
        mma.sync.aligned.m16n8k16.row.col.f32.)" +
            Name + "." + Name + R"(.f32 {%r0, %r1, %r2, %r3},
          {%r0, %r1, %r2, %r3}, {%r4, %r5},
          {%r6, 0f3F800000, 0f40000000, 0f40800000};)" +
            StoreOwn,
        WarpSize);
  int Wrong = 0;
  for (int Lane = 0; Lane < 32; ++Lane) {
    for (int N = 0; N < 4; ++N) {
      int Sum = N == 0 ? Lane : 1 << (N - 1);
      for (int Step = 0; Step < 16; ++Step)
        Sum += lhs((Lane >> 2) + N / 2 * 8, Step) *
               rhs(Step, Lane % 4 * 2 + N % 2);
      Wrong += fromBits<float>(D.Words[4 * Lane + N]) != float(Sum);
    }
  }
  return Wrong;
}

TEST(Matrix, MultipliesFragments) {
  EXPECT_EQ(countWrongSums("f16", Permuted::None), 0);
  EXPECT_EQ(countWrongSums("bf16", Permuted::None), 0);
  for (Permuted Fragment : {Permuted::A, Permuted::B, Permuted::C})
    EXPECT_GT(countWrongSums("bf16", Fragment), 32);
}

TEST(Matrix, LoadsRowsOrColumnsFromTheLanesAddresses) {
  for (bool Transposes : {false, true}) {
    TestDevice D = makeCounting();
    // Lane L names row 31 - L.
    std::string Code =
        Filled + "xor.b32 %r0, %t, 31; mad.lo.s32 %r7, %r0, 16, s;";
    Code += Transposes ? "ldmatrix.sync.aligned.m8n8.x4.trans"
                       : "ldmatrix.sync.aligned.m8n8.x4";
    Code += ".shared.b16 {%r0, %r1, %r2, %r3}, [%r7];";
    D.run(Code + StoreOwn, WarpSize);
    for (uint32_t Lane = 0; Lane < WarpSize; ++Lane) {
      for (uint32_t N = 0; N < 8; ++N) {
        uint32_t Row = Lane / 4, Column = Lane % 4 * 2 + N % 2;
        if (Transposes)
          std::swap(Row, Column);
        ASSERT_EQ(uint16_t(D.Words[4 * Lane + N / 2] >> (N % 2 * 16)),
                  (31 - (N / 2 * 8 + Row)) * 8 + Column);
      }
    }
  }
}

TEST(Matrix, LoadsIgnoreTheAddressesOfSpareLanes) {
  TestDevice D = makeCounting();
  D.run(Filled + "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0, %r1}, "
                 "[%d1+256]; st.global.v2.b32 [%d0], {%r0, %r1};",
        WarpSize);
  EXPECT_EQ(D.Words[4 * 5 + 1], 203U << 16 | 202);
}

TEST(Matrix, LoadsAreChecked) {
  const std::string Load =
      "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r0, %r1, %r2, %r3}, ";
  expectFault(OutOfBounds, Filled + Load + "[%d1+16];");
  expectFault(Misaligned, Filled + Load + "[s+8];");
  expectFault(Uninitialized, Rows + Load + "[%d1];");
  expectFault(Divergence, Filled + Load + "[%d1];", 31);
  expectFault(Divergence,
              Filled + "setp.ne.b32 %p0, %t, 9; @%p0 " + Load + "[%d1];");
}

TEST(AsynchronousCopy, NeedsItsWaitAndThenABarrier) {
  const std::string Neighbour = "xor.b32 %r0, %t, 1;"
                                "mad.wide.u32 %d2, %r0, 16, s;"
                                "ld.shared.b32 %r1, [%d2];";
  TestDevice D = makeCounting();
  D.run(Filled + Neighbour + "st.global.b32 [%d0], %r1;", WarpSize);
  EXPECT_EQ(D.Words[0], 9U << 16 | 8);

  expectFault(Uninitialized, Filled + StartCopy + "bar.sync 0;" + Neighbour);
  expectFault(Race, Filled + StartCopy + "bar.sync 0; cp.async.wait_all;" +
                        "shfl.sync.bfly.b32 %r2, %t, 1, 31, -1;" + Neighbour);
  // It must not start while another thread may still read its target.
  expectFault(Race, Filled + Neighbour + StartCopy);
}

TEST(AsynchronousCopy, MovesAWordThroughTheFirstCacheOnly) {
  TestDevice D = makeCounting();
  D.run(Rows + "cp.async.ca.shared.global [%d1+4], [%d0+8], 4;"
               "cp.async.wait_all; ld.shared.b32 %r0, [%d1+4];"
               "st.global.b32 [%d0], %r0;");
  EXPECT_EQ(D.Words[0], 5U << 16 | 4);
  EXPECT_THROW(D.run(Rows + "cp.async.cg.shared.global [%d1], [%d0], 4;"),
               ParseError);
  expectFault(Misaligned,
              Rows + "cp.async.cg.shared.global [%d1], [%d0+8], 16;");
}

} // namespace
