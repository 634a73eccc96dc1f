/// \file
/// A Convolution command as calls to cuDNN.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_CONVOLUTION_H
#define INGOT_RUNTIME_ENGINE_CUDA_CONVOLUTION_H

#include "runtime/abi/program.pb.h"
#include "runtime/engine/cuda/Dnn.h"
#include "runtime/engine/cuda/LibraryCall.h"

#include <optional>

namespace ingot::runtime::cuda {

/// It tries each deterministic algorithm under each kind of arithmetic that is
/// allowed. One that wants more workspace than is planned gets a few samples at
/// a time.
class Convolution {
public:
  Convolution(const Dnn &Nn, const Memory &Arenas, const abi::Command &Command);

  Taken enqueue(Stream Queue);
  void noteRefusal() const;

private:
  struct Way {
    /// A gradient has no choice.
    dnn::ForwardAlgorithm Algorithm;
    dnn::Math Arithmetic;
  };

  /// Drops ways until the library offers one, and describes that.
  void findWay();
  bool fitSamples();
  void describeSamples(int64_t Count);
  /// Nothing if the library refuses.
  std::optional<size_t> askWorkspace() const;
  bool call(int64_t FirstSample) const;

  const Dnn &Nn;
  abi::Convolution Work;
  std::string Location;
  Address Images, Filter, Features;
  Region Workspace;
  DnnResource<dnn::Tensor> ImagesShape, FeaturesShape;
  DnnResource<dnn::Filter> FilterShape;
  DnnResource<dnn::Window> Window;
  /// The present one is last.
  std::vector<Way> Ways;
  /// In one call.
  int64_t Samples = 0;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_CONVOLUTION_H
