#include "test/simulator/ptx/Numbers.h"
#include "test/simulator/ptx/TestDevice.h"

#include <gtest/gtest.h>

using namespace ingot::ptx;

namespace {

/// The result is register 0 of the kind that the text first writes it in.
struct Answer {
  const char *Text;
  uint64_t Bits;
};

void expectAnswers(std::initializer_list<Answer> Answers) {
  for (auto [Text, Bits] : Answers) {
    std::string Body = Text;
    size_t At = std::min({Body.find("%p0"), Body.find("%h0"), Body.find("%r0"),
                          Body.find("%d0")});
    char Kind = Body.at(At + 1);
    Body += Kind == 'p'   ? "; selp.b64 %d0, 1, 0, %p0;"
            : Kind == 'h' ? "; cvt.u64.u16 %d0, %h0;"
            : Kind == 'r' ? "; cvt.u64.u32 %d0, %r0;"
                          : ";";
    TestDevice D;
    D.run(Body + "st.global.b64 [%buffer], %d0;");
    EXPECT_EQ(uint64_t(D.Words[1]) << 32 | D.Words[0], Bits) << Text;
  }
}

TEST(Instruction, IntegerArithmetic) {
  expectAnswers({
      {"add.s32 %r0, 0x7FFFFFFF, 1", 0x80000000},
      {"sub.s16 %h0, 1, 2", 0xFFFF},
      {"mul.lo.u16 %h0, 0xFFFF, 0xFFFF", 1},
      {"mul.hi.u32 %r0, -1, -1", 0xFFFFFFFE},
      {"mul.hi.s32 %r0, -2, 3", 0xFFFFFFFF},
      {"mul.hi.u64 %d0, -1, 16", 15},
      {"mul.hi.s64 %d0, -1, 16", ~0ULL},
      {"mul.wide.s32 %d0, -2, 3", 0xFFFFFFFFFFFFFFFA},
      {"mul.wide.u32 %d0, -2, 3", 0x2FFFFFFFA},
      {"mul.wide.s16 %r0, -2, 3", 0xFFFFFFFA},
      {"mad.lo.s32 %r0, 3, 4, -2", 10},
      {"mad.hi.u32 %r0, 0x80000000, 6, 1", 4},
      {"mad.wide.u32 %d0, 0x80000000, 2, 0x100000001", 0x200000001},
      {"div.s32 %r0, -7, 2", 0xFFFFFFFD},
      {"div.u32 %r0, -7, -1", 0},
      {"div.s32 %r0, -2147483648, -1", 0x80000000},
      {"rem.s64 %d0, -7, 2", ~0ULL},
      {"rem.s32 %r0, -2147483648, -1", 0},
      {"abs.s32 %r0, -5", 5},
      {"neg.s64 %d0, 1", ~0ULL},
      {"min.s32 %r0, -1, 1", 0xFFFFFFFF},
      {"min.u32 %r0, -1, 1", 1},
      {"max.s16 %h0, -1, 1", 1},
  });
}

TEST(Instruction, Carries) {
  expectAnswers({
      {"add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0", 6},
      {"add.cc.u32 %r1, -2, 1; addc.u32 %r0, 5, 0", 5},
      {"add.cc.s64 %d1, -1, 1; addc.cc.s64 %d1, 0, -1; addc.s64 %d0, 0, 0", 1},
      {"sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 5, 1", 3},
      {"mad.lo.cc.u32 %r1, -1, 2, 2; madc.hi.u32 %r0, -1, 2, 0", 2},
  });
}

TEST(Instruction, Bits) {
  expectAnswers({
      {"and.b32 %r0, 12, 10", 8},
      {"or.b16 %h0, 12, 10", 14},
      {"xor.b64 %d0, 12, 10", 6},
      {"not.b32 %r0, 1", 0xFFFFFFFE},
      {"mov.pred %p1, -1; not.pred %p0, %p1", 0},
      {"mov.pred %p1, 0; not.pred %p1, %p1; and.pred %p0, %p1, 1", 1},
      {"shl.b32 %r0, 1, 32", 0},
      {"shl.b64 %d0, 1, 64", 0},
      {"shl.b32 %r1, 3, 31; shr.u32 %r0, %r1, 31", 1},
      {"shr.s32 %r0, -8, 1", 0xFFFFFFFC},
      {"shr.s16 %h0, -8, 99", 0xFFFF},
      {"shr.u32 %r0, -8, 32", 0},
      {"shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3},
      {"shf.r.wrap.b32 %r0, 2, 1, 1", 0x80000001},
      {"shf.l.clamp.b32 %r0, 7, 1, 33", 7},
      {"shf.r.clamp.b32 %r0, 7, 1, 33", 1},
      {"bfe.u32 %r0, 0xABCD, 4, 8", 0xBC},
      {"bfe.s32 %r0, 0xABCD, 4, 8", 0xFFFFFFBC},
      {"bfe.s32 %r0, 0x80000000, 30, 8", 0xFFFFFFFE},
      {"bfe.s32 %r0, -1, 4, 0", 0},
      {"bfi.b32 %r0, 0xF12, 0xAAAA, 4, 8", 0xA12A},
      {"prmt.b32 %r0, 0x83020100, 0x07060504, 0xB741U", 0xFF070401},
      {"clz.b32 %r0, 0", 32},
      {"clz.b64 %r0, 1", 63},
      {"popc.b64 %r0, -2", 63},
      {"brev.b32 %r0, 6", 0x60000000},
      {"mov.b16 %h1, -1; mov.b16 %h2, 2; mov.b32 %r0, {%h1, %h2}", 0x2FFFF},
      {"mov.b64 %d1, 0x500000007; mov.b64 {_, %r0}, %d1", 5},
      {"mov.b64 %d1, 0x4000300020001; mov.b64 {_, _, %h0, _}, %d1", 3},
  });
}

TEST(Instruction, FloatArithmetic) {
  expectAnswers({
      {"add.rn.f32 %r0, 0f3F800000, 0f33800000", 0x3F800000},
      {"add.rp.f32 %r0, 0f3F800000, 0f33800000", 0x3F800001},
      {"sub.rz.f32 %r0, 0f3F800000, 0f00000001", 0x3F7FFFFF},
      {"sub.rm.f32 %r0, 0f3F800000, 0f3F800000", 0x80000000},
      {"add.sat.f32 %r0, 0f3F800000, 0f3F800000", 0x3F800000},
      {"mul.f32 %r0, 0f00800000, 0f3F000000", 0x00400000},
      {"mul.ftz.f32 %r0, 0f80800000, 0f3F000000", 0x80000000},
      {"mul.ftz.f32 %r0, 0f00400000, 0f42000000", 0},
      {"mul.rn.f32 %r0, 0f7F800000, 0f00000000", 0x7FFFFFFF},
      {"fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002", 0x28800000},
      {"fma.rp.f32 %r0, 0f3F800001, 0f3F800001, 0f00000000", 0x3F800003},
      {"div.rn.f32 %r0, 0f3F800000, 0f40400000", 0x3EAAAAAB},
      {"div.rz.f32 %r0, 0f3F800000, 0f40400000", 0x3EAAAAAA},
      {"div.full.f32 %r0, 0f7F000000, 0f7F000000", 0x3F800000},
      {"div.approx.f32 %r0, 0f7F000000, 0f7F000000", 0},
      {"sqrt.rn.f32 %r0, 0f40000000", 0x3FB504F3},
      {"rcp.approx.ftz.f32 %r0, 0f80000001", 0xFF800000},
      {"rsqrt.approx.f32 %r0, 0f40800000", 0x3F000000},
      {"ex2.approx.f32 %r0, 0f40400000", 0x41000000},
      {"lg2.approx.f32 %r0, 0f41000000", 0x40400000},
      {"sin.approx.f32 %r0, 0f3FC90FDB", 0x3F800000},
      {"cos.approx.f32 %r0, 0f40490FDB", 0xBF800000},
      {"tanh.approx.f32 %r0, 0fFF800000", 0xBF800000},
      // 11 bits of 0x3F42F7D6.
      {"tanh.approx.f32 %r0, 0f3F800000", 0x3F430000},
      {"neg.f32 %r0, 0f00000000", 0x80000000},
      {"abs.f32 %r0, 0fC0000000", 0x40000000},
      {"copysign.f32 %r0, 0fBF800000, 0f40000000", 0xC0000000},
      {"min.f32 %r0, 0f00000000, 0f80000000", 0x80000000},
      {"max.f32 %r0, 0f80000000, 0f00000000", 0},
      {"max.f32 %r0, 0f7FC00000, 0fBF800000", 0xBF800000},
      {"min.f32 %r0, 0f3F800000, 0f7FC00000", 0x3F800000},
      {"max.NaN.f32 %r0, 0f3F800000, 0f7FC00000", 0x7FFFFFFF},
      {"min.NaN.f32 %r0, 0f7FC00000, 0f3F800000", 0x7FFFFFFF},
      {"div.rn.f64 %d0, 0d3FF0000000000000, 0d4008000000000000",
       0x3FD5555555555555},
  });
}

TEST(Instruction, ShortFloatArithmetic) {
  expectAnswers({
      {"mov.b16 %h1, 0x3C00; add.rn.f16 %h0, %h1, %h1", 0x4000},
      {"mov.b16 %h1, 0x7BFF; add.f16 %h0, %h1, %h1", 0x7C00},
      {"mov.b32 %r1, 0x4200C000; mul.f16x2 %r0, %r1, %r1", 0x48804400},
      {"mov.b16 %h1, 1; add.ftz.f16 %h0, %h1, %h1", 0},
      // The product is a tie that rounds up, but for the tiny addend.
      {"mov.b16 %h1, 0x3F81; mov.b16 %h2, 0x3FC0; mov.b16 %h3, 0x8080;"
       "fma.rn.bf16 %h0, %h1, %h2, %h3",
       0x3FC1},
  });
}

TEST(Instruction, Conversions) {
  expectAnswers({
      {"cvt.s32.s8 %r0, 0x180", 0xFFFFFF80},
      {"cvt.u64.u32 %d0, -1", 0xFFFFFFFF},
      {"cvt.s64.s32 %d0, 0x80000000", 0xFFFFFFFF80000000},
      {"cvt.u16.u32 %h0, 0x12345", 0x2345},
      {"cvt.sat.u8.s32 %h0, -5", 0},
      {"cvt.sat.s16.u32 %h0, -5", 0x7FFF},
      {"cvt.rn.f32.s32 %r0, 16777219", 0x4B800002},
      {"cvt.rz.f32.s32 %r0, 16777219", 0x4B800001},
      {"cvt.rn.f32.u64 %r0, -1", 0x5F800000},
      {"cvt.rn.f16.s32 %h0, -2", 0xC000},
      {"cvt.rni.s32.f32 %r0, 0f40200000", 2},
      {"cvt.rzi.s32.f32 %r0, 0fBFC00000", 0xFFFFFFFF},
      {"cvt.rmi.s32.f32 %r0, 0fBFC00000", 0xFFFFFFFE},
      {"cvt.rpi.u32.f32 %r0, 0f00000001", 1},
      {"cvt.rpi.ftz.u32.f32 %r0, 0f00000001", 0},
      {"cvt.rzi.s32.f32 %r0, 0f4F000000", 0x7FFFFFFF},
      {"cvt.rzi.u32.f32 %r0, 0fBF800000", 0},
      {"cvt.rzi.s32.f32 %r0, 0f7FC00000", 0},
      {"cvt.rzi.s64.f32 %d0, 0f7FC00000", 0x8000000000000000},
      {"cvt.rzi.s64.f32 %d0, 0f7F800000", 0x7FFFFFFFFFFFFFFF},
      {"cvt.rni.f32.f32 %r0, 0fBF000000", 0x80000000},
      {"cvt.sat.f32.f32 %r0, 0f7FC00000", 0},
      {"cvt.f64.f32 %d0, 0f3FC00000", 0x3FF8000000000000},
      {"cvt.rn.f32.f64 %r0, 0d3FD5555555555555", 0x3EAAAAAB},
      {"cvt.rz.f32.f64 %r0, 0d3FD5555555555555", 0x3EAAAAAA},
      {"cvt.rn.f16.f32 %h0, 0f477FEFFF", 0x7BFF},
      {"cvt.rn.f16.f32 %h0, 0f477FF000", 0x7C00},
      {"cvt.rz.f16.f32 %h0, 0f7F000000", 0x7BFF},
      {"cvt.rm.f16.f32 %h0, 0fFF000000", 0xFC00},
      {"cvt.rn.f16.f32 %h0, 0f33000000", 0},
      {"cvt.rn.f16.f32 %h0, 0f33000001", 1},
      {"cvt.rn.bf16.f32 %h0, 0f3F818000", 0x3F82},
      {"cvt.rn.f16x2.f32 %r0, 0f3F800000, 0fC0000000", 0x3C00C000},
      {"mov.b16 %h1, 0x8001; cvt.f32.f16 %r0, %h1", 0xB3800000},
      {"mov.b16 %h1, 0x3F81; cvt.f32.bf16 %r0, %h1", 0x3F810000},
  });
}

TEST(Instruction, EveryShortFloatSurvivesWidening) {
  for (ShortFormat Format : {ShortFormat{10}, ShortFormat{7}}) {
    for (uint32_t Bits = 0; Bits <= 0xFFFF; ++Bits) {
      double Value = Format.widen(Bits, false);
      ASSERT_EQ(Format.narrow(Value, Rounding::Nearest, false),
                std::isnan(Value) ? 0x7FFF : Bits);
    }
  }
}

TEST(Instruction, Comparisons) {
  expectAnswers({
      {"setp.lt.s32 %p0, -1, 0", 1},
      {"setp.lt.u32 %p0, -1, 0", 0},
      {"setp.hs.u64 %p0, 3, 3", 1},
      {"setp.eq.b16 %p0, -1, 0xFFFF", 1},
      {"setp.ne.b32 %p0, 1, 2", 1},
      {"setp.gt.s16 %p1|%p0, 2, 1", 0},
      {"setp.eq.ftz.f32 %p0, 0f00000001, 0f80000000", 1},
      {"mov.b16 %h1, 0xC000; mov.b16 %h2, 0xBC00; setp.lt.f16 %p0, %h1, %h2",
       1},
      {"testp.subnormal.f32 %p0, 0f00000001", 1},
      {"testp.finite.f32 %p0, 0f7F800000", 0},
      {"testp.notanumber.f64 %p0, 0d7FF8000000000000", 1},
  });
}

TEST(Instruction, EveryFloatPredicate) {
  // Whether it holds of 1 and 2, of 2 and 2, of 3 and 2, and of NaN and 2.
  const std::map<std::string, std::string> Truths = {
      {"eq", "0100"},  {"ne", "1010"},  {"lt", "1000"},  {"le", "1100"},
      {"gt", "0010"},  {"ge", "0110"},  {"equ", "0101"}, {"neu", "1011"},
      {"ltu", "1001"}, {"leu", "1101"}, {"gtu", "0011"}, {"geu", "0111"},
      {"num", "1110"}, {"nan", "0001"}};
  constexpr std::array Values = {"3F800000", "40000000", "40400000",
                                 "7FC00000"};
  for (const auto &[Name, Truth] : Truths) {
    for (size_t N = 0; N < Values.size(); ++N) {
      std::string Text =
          "setp." + Name + ".f32 %p0, 0f" + Values[N] + ", 0f40000000";
      expectAnswers({{Text.c_str(), Truth[N] == '1'}});
    }
  }
}

TEST(Instruction, Control) {
  expectAnswers({
      {"mov.b32 %r0, 1; mov.pred %p1, 0; @%p1 mov.b32 %r0, 2", 1},
      {"mov.b32 %r0, 1; mov.pred %p1, 0; @!%p1 mov.b32 %r0, 2", 2},
      {"mov.b32 %r0, 1; $L: .pragma \"nounroll\"; add.s32 %r0, %r0, %r0;"
       "setp.gt.u32 %p1, %r0, 100; @!%p1 bra $L",
       128},
      {"mov.b32 %r0, 0; $T: .branchtargets $A, $B, $C; brx.idx 1, $T;"
       "$A: or.b32 %r0, %r0, 1; $B: or.b32 %r0, %r0, 2; $C: or.b32 %r0, %r0, 4",
       6},
      {"mov.b32 %r0, 1; { .reg .b32 %r0; mov.b32 %r0, 2; } /* */ not.b32 %r0, "
       "%r0",
       0xFFFFFFFE},
  });
}

TEST(Instruction, LoadsAndStores) {
  expectAnswers({
      {"st.global.b8 [%buffer+9], 0x80; ld.global.s8 %h0, [%buffer+9]", 0xFF80},
      {"st.b16 [%buffer+8], -2; ld.u16 %r0, [%buffer+8]", 0xFFFE},
      {".shared .align 16 .b8 s[16]; st.shared.v4.b32 [s], {1, 2, 3, 4};"
       "ld.shared.v2.b64 {_, %d0}, [s]",
       0x400000003},
      {".shared .b32 s[2]; cvta.shared.u64 %d1, s; st.b32 [%d1+4], 7;"
       "mov.u32 %r1, s; ld.shared.b32 %r0, [%r1+4]",
       7},
      {".local .align 4 .b8 l[8]; cvta.local.u64 %d1, l; add.s64 %d1, %d1, 8;"
       "st.v4.b8 [%d1+-4], {1, 2, 3, 4}; ld.local.b32 %r0, [l+4]",
       0x04030201},
      {".global .align 4 .b8 g[8] = {1, 2, 3, 4, 5}; mov.b64 %d1, g;"
       "ld.global.nc.b32 %r0, [%d1+4]",
       5},
      {".const .f32 c = 0f3F800000; ld.const.f32 %r0, [c]", 0x3F800000},
      {"ld.param.b32 %r0, [k_0+4]", 0x7000},
  });
}

} // namespace
