#include "runtime/engine/cuda/Dnn.h"

#include "runtime/support/Error.h"

namespace ingot::runtime::cuda {

static constexpr std::string_view Missing =
    "this model's convolutions need cuDNN, which cannot be loaded; "
    "install cuDNN 9, or add its folder to LD_LIBRARY_PATH";

Dnn::Dnn(const Driver &Cu, const std::string &File)
    : Library(require(File, Missing), "cuDNN") {
  dnn::Status Outcome = Create.attempt(Session.out());
  if (Outcome == dnn::Status::DeviceAllocationFailed)
    throw Error("out of GPU memory: too little is free to start cuDNN; stop "
                "other programs that use the GPU, or choose another with "
                "CUDA_VISIBLE_DEVICES");
  // Its builds for CUDA 12 and 13 have one file name.
  if (Outcome != dnn::Status::Success)
    throw Error("cuDNN cannot start: {}; install the build of it for this GPU "
                "and this driver, which is for CUDA {}",
                describe(static_cast<unsigned>(Outcome)), Cu.versionText());
}

std::string Dnn::describe(unsigned Code) const {
  const char *Name = GetErrorString.attempt(static_cast<dnn::Status>(Code));
  return Name ? Name : fmt::format("status {}", Code);
}

} // namespace ingot::runtime::cuda
