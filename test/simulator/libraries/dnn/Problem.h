/// \file
/// A convolution as cuDNN's descriptors state it, and the rules that it obeys.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DNN_PROBLEM_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DNN_PROBLEM_H

#include "test/simulator/libraries/common/Extension.h"
#include "test/simulator/libraries/common/Settings.h"

#include <cudnn.h>

#include <array>

namespace ingot::sim::dnn {

using Pair = std::array<int64_t, 2>;

/// Images or a filter, with the channels last. It is empty until it is set.
struct Tensor {
  cudnnDataType_t Type = CUDNN_DATA_FLOAT;
  int64_t Count = 0, Channels = 0;
  Pair Extent{};

  int64_t elements() const { return Count * Extent[0] * Extent[1] * Channels; }
  uint64_t bytes() const {
    return elements() * (Type == CUDNN_DATA_FLOAT ? 4 : 2);
  }
};

struct Window {
  Pair Padding{}, Stride{}, Dilation{};
  int64_t Groups = 1;
  cudnnMathType_t Math = CUDNN_DEFAULT_MATH;
};

/// Which of a problem's tensors is computed from the other two.
enum Part : size_t { Features, Images, Filter };

struct Problem {
  /// Refuses tensors that do not belong together.
  void check() const;
  /// Refuses an algorithm that is not deterministic, or that the machine lacks.
  uint64_t workspaceBytes(const Settings &Machine) const;

  Part Result;
  /// Indexed by Part.
  std::array<Tensor, 3> Tensors;
  Window Slide;
  int Algorithm;
};

struct Call {
  /// Refuses a short workspace, and memory that is misaligned or shared.
  void checkMemory(const Settings &Machine) const;
  void run(DeviceView &Memory) const;

  Problem Shape;
  /// Indexed by Part.
  std::array<uint64_t, 3> Addresses;
  uint64_t Workspace, WorkspaceBytes;
  /// Whether the chip has TensorFloat-32.
  bool HasTF32;
  /// Whether the result is added to what is there.
  bool Adds;
};

} // namespace ingot::sim::dnn

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DNN_PROBLEM_H
