#include "runtime/engine/cuda/Nccl.h"

namespace ingot::runtime::cuda {

static constexpr std::string_view Missing =
    "replicas on GPUs need NCCL, which cannot be loaded; install "
    "NCCL 2.14 or later, or add its folder to LD_LIBRARY_PATH";

Nccl::Nccl(const std::string &File) : Library(require(File, Missing), "NCCL") {}

int Nccl::version() const {
  int Version = 0;
  GetVersion(&Version);
  return Version;
}

std::string Nccl::describe(unsigned Code) const {
  std::string Text = GetErrorString.attempt(static_cast<nccl::Result>(Code));
  // Some of the library's own texts give this advice.
  if (Text.find("NCCL_DEBUG") == std::string::npos)
    Text += "; NCCL_DEBUG=WARN shows more";
  if (const char *Cause = GetLastError.attempt(nullptr); Cause && *Cause)
    Text += std::string("\n  NCCL's last warning: ") + Cause;
  return Advice.empty() ? Text : Text + "\n  " + Advice;
}

} // namespace ingot::runtime::cuda
