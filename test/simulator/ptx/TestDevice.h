/// \file
/// Runs a few lines of PTX over one buffer.

#ifndef INGOT_TEST_SIMULATOR_PTX_TESTDEVICE_H
#define INGOT_TEST_SIMULATOR_PTX_TESTDEVICE_H

#include "test/simulator/ptx/Module.h"

#include <gtest/gtest.h>

namespace ingot::ptx {

inline constexpr const char *TestHeader =
    ".version 7.8\n.target sm_80\n.address_size 64\n";

/// A module with one kernel, k. Its \p Body starts on line 10, and finds the
/// buffer's address in %buffer, %tid.x in %t, and the address of the word of
/// that number in %mine. It has the registers %p, %h, %r and %d, of 1, 16, 32
/// and 64 bits, each from 0 to 7.
inline std::string testModule(const std::string &Body) {
  return std::string(TestHeader) + R"(.visible .entry k(.param .u64 k_0) {
    .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<8>, %t;
    .reg .b64 %d<8>, %buffer, %mine;
    ld.param.b64 %buffer, [k_0];
    mov.u32 %t, %tid.x;
    mad.wide.u32 %mine, %t, 4, %buffer;
    )" + Body +
         "\nret;\n}\n";
}

/// A device with one allocation, which starts out unwritten.
struct TestDevice : GlobalMemory {
  static constexpr uint64_t Base = 0x7000'0000'0000;

  std::optional<Region> find(uint64_t Address) override {
    if (Address - Base >= Written.size())
      return std::nullopt;
    return Region{Base, Written.size(),
                  reinterpret_cast<std::byte *>(Words.data()), Written.data()};
  }

  void touch(uint64_t Address, uint32_t Size, bool Stores) override {
    (Stores ? BytesStored : BytesLoaded) += Size;
  }

  uint64_t runModule(const std::string &Text, Dim3 Block = {}, Dim3 Grid = {},
                     uint64_t Seed = 0) {
    return launch(*Module::parse(Text).find("k"), Grid, Block,
                  std::as_bytes(std::span(&Base, 1)), *this, Seed, Fragment,
                  DynamicShared);
  }

  uint64_t run(const std::string &Body, uint32_t Threads = 1,
               uint32_t Blocks = 1, uint64_t Seed = 0) {
    return runModule(testModule(Body), {Threads}, {Blocks}, Seed);
  }

  std::vector<uint32_t> Words = std::vector<uint32_t>(256);
  /// The allocation is two bytes short of the words.
  std::vector<uint8_t> Written = std::vector<uint8_t>(1022);
  uint64_t BytesLoaded = 0, BytesStored = 0;
  Permuted Fragment = Permuted::None;
  uint32_t DynamicShared = 0;
};

/// The message of the fault of kind \p Cause that \p Run must throw.
template <typename Runner>
std::string faultOf(Fault::Kind Cause, Runner Run) {
  try {
    Run();
  } catch (const Fault &F) {
    EXPECT_EQ(F.Cause, Cause) << F.what();
    return F.what();
  }
  ADD_FAILURE() << "no fault";
  return "";
}

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_TESTDEVICE_H
