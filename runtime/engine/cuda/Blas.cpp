#include "runtime/engine/cuda/Blas.h"

#include "runtime/support/Error.h"

namespace ingot::runtime::cuda {

void *Blas::load(const Driver &Cu, const std::string &Stem) {
  std::string Reasons;
  for (int Major : {13, 12}) {
    std::string File = fmt::format("{}.{}", Stem, Major);
    if (Cu.version() < Major * 1000)
      Reasons += fmt::format("\n  {}: needs a driver for CUDA {}, and this one "
                             "is for CUDA {}",
                             File, Major, Cu.versionText());
    else if (void *Handle = open(File, Reasons))
      return Handle;
  }
  throw Error("this model's matmuls need cuBLASLt, which cannot be "
              "loaded; install cuBLAS (it comes with the CUDA toolkit), or add "
              "its folder to LD_LIBRARY_PATH{}",
              Reasons);
}

Blas::Blas(const Driver &Cu, const std::string &Stem)
    : Library(load(Cu, Stem), "cuBLASLt") {
  Status Outcome = Create.attempt(Session.out());
  if (Outcome == Status::AllocFailed)
    throw Error("out of GPU memory: too little is free to start cuBLASLt; stop "
                "other programs that use the GPU, or choose another with "
                "CUDA_VISIBLE_DEVICES");
  Create.check(Outcome);
}

std::string Blas::describe(unsigned Code) const {
  const char *Name = GetStatusName.attempt(static_cast<Status>(Code));
  return Name ? Name : fmt::format("status {}", Code);
}

} // namespace ingot::runtime::cuda
