#include "test/runtime/ToyRun.h"

#include <atomic>

static std::atomic<uint64_t> Allocations;

// Counts below operator new, so that the C library's allocations show too.
// NOLINTBEGIN(readability-identifier-naming)
#ifdef __SANITIZE_ADDRESS__
extern "C" void __sanitizer_malloc_hook(const volatile void *, size_t) {
  ++Allocations;
}
#else
extern "C" void *__libc_malloc(size_t Size);
extern "C" void *malloc(size_t Size) noexcept {
  ++Allocations;
  return __libc_malloc(Size);
}
#endif
// NOLINTEND(readability-identifier-naming)

namespace ingot::runtime::test {
namespace {

using Allocating = ToyRun;

TEST_F(Allocating, NothingFromTheFirstStepToTheLast) {
  // Arrays that are gathered and converted as they are read.
  put("data/x.npy", npy(">i2", "(11, 2)", std::string(44, '\0'), true));
  uint64_t AtStart = Allocations;
  uint64_t AtFirst = 0;
  uint64_t AtLast = 0;
  toyObserver() = [&](const ToyBatch &Batch) {
    if (Batch.Training)
      (Batch.Number == 0 ? AtFirst : AtLast) = Allocations;
  };
  expect(0, "train --steps 2000 --threads 3 --validate-every 0 --save-every 0");
  EXPECT_GT(AtFirst, AtStart);
  EXPECT_EQ(AtLast, AtFirst);
}

} // namespace
} // namespace ingot::runtime::test
