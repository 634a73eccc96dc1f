/// \file
/// A fresh context on the stand-in driver for each test.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_TESTS_FIXTURE_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_TESTS_FIXTURE_H

#include <cuda.h>

#include <gmock/gmock.h>

#include <span>
#include <string>
#include <vector>

/// See Embedded.S.
extern "C" const char Ptx[], Cubin80[], Cubin90[];

namespace ingot::sim {

using Words = std::vector<uint32_t>;

/// The kernels run one thread for each word.
inline constexpr size_t Count = 64, Bytes = Count * sizeof(uint32_t);

/// First, First + 1 and so on.
Words ramp(uint32_t First);

/// Fails the test unless a library's call succeeded.
void ok(int Status);

/// The test fails if the simulator prints what expectReport() does not expect.
class Simulator : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

  /// Replaces the context by one under a further setting.
  void restart(const char *Name, const std::string &Value);
  /// The variable is unset when the test ends.
  void set(const char *Name, const std::string &Value);

  /// Checks what has been printed since the last call.
  static void expectReport(const char *Pattern);

  static CUstream newStream(unsigned Flags = CU_STREAM_NON_BLOCKING);
  static CUdeviceptr allocate(size_t Size = Bytes);
  static std::span<uint32_t> pin(const Words &Values);
  /// A new event, recorded on \p Stream.
  static CUevent mark(CUstream Stream);

  /// These wait for the stream Main.
  template <typename T>
  CUdeviceptr upload(const std::vector<T> &Values) {
    CUdeviceptr Address = allocate(Values.size() * sizeof(T));
    ok(cuMemcpyHtoDAsync(Address, Values.data(), Values.size() * sizeof(T),
                         Main));
    ok(cuStreamSynchronize(Main));
    return Address;
  }
  template <typename T = uint32_t>
  std::vector<T> download(CUdeviceptr Address, size_t Size = Count) {
    std::vector<T> Values(Size);
    ok(cuMemcpyDtoHAsync(Values.data(), Address, Size * sizeof(T), Main));
    return Values;
  }

  CUresult launch(const char *Name, CUstream Stream, CUdeviceptr Source,
                  CUdeviceptr Target, uint64_t Number = 0,
                  unsigned Threads = Count) const;

  void beginCapture() const;
  CUgraphExec endCapture() const;

  CUcontext Context = nullptr;
  CUmodule Module = nullptr;
  CUstream Main = nullptr, Side = nullptr;

private:
  void start();

  std::vector<const char *> Variables;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_TESTS_FIXTURE_H
