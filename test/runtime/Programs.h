/// \file
/// Programs built by hand.

#ifndef INGOT_TEST_RUNTIME_PROGRAMS_H
#define INGOT_TEST_RUNTIME_PROGRAMS_H

#include "runtime/abi/Kernel.h"
#include "runtime/abi/program.pb.h"

#include <functional>
#include <string>
#include <vector>

namespace ingot::runtime::test {

abi::Program emptyProgram();

/// Places a tensor at the end of the arena for its role.
abi::Tensor &addTensor(abi::Program &Program, const std::string &Name,
                       abi::Role Role, abi::ElementType Type,
                       const std::vector<int64_t> &Shape = {});

void setReader(abi::Reader &Reader, const std::string &Kind,
               const std::vector<std::string> &Inputs, const std::string &Path);

/// Fits `label` (an i32 below 10) to `weight . x + bias` by SGD with momentum,
/// for 20 steps. The bias is frozen, and the state `seen` counts samples. The
/// metric `accuracy` is the share of errors below a half.
///
/// Options: `rate`, and `dir`, which holds x.npy, label.npy, vx.npy and
/// vlabel.npy.
abi::Program toyProgram(int64_t Batch = 4, int64_t Features = 2);
const abi::CpuKernel *toyKernels();

/// What one run of the toy's train or evaluate list was given.
struct ToyBatch {
  bool Training;
  int64_t Number;
  int64_t Rows;
  int64_t ListRows;
  const float *X;
  int64_t FirstSample;
  /// The start of the report arena.
  std::byte *Reports;
};

/// Called by the toy's kernels, if set.
std::function<void(const ToyBatch &)> &toyObserver();

/// Adds to the toy an evaluate list that reads \p Rows rows.
void addToyEvaluation(abi::Program &Program, int64_t Rows);

} // namespace ingot::runtime::test

#endif // INGOT_TEST_RUNTIME_PROGRAMS_H
