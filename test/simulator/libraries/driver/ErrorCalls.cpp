/// \file
/// The entry points that describe the statuses that the stand-in returns.

#include <cuda.h>

namespace {
struct Description {
  CUresult Code;
  const char *Name, *Text;
};
} // namespace

#define DESCRIBE(NAME, TEXT) {CUDA_##NAME, "CUDA_" #NAME, TEXT}
constexpr Description Descriptions[] = {
    DESCRIBE(SUCCESS, "no error"),
    DESCRIBE(ERROR_INVALID_VALUE, "an argument is invalid"),
    DESCRIBE(ERROR_OUT_OF_MEMORY, "out of memory"),
    DESCRIBE(ERROR_NOT_INITIALIZED, "the driver is not initialized"),
    DESCRIBE(ERROR_NO_DEVICE, "there is no device"),
    DESCRIBE(ERROR_INVALID_DEVICE, "there is no such device"),
    DESCRIBE(ERROR_INVALID_IMAGE, "the kernel image is invalid"),
    DESCRIBE(ERROR_INVALID_CONTEXT, "the context is invalid"),
    DESCRIBE(ERROR_NO_BINARY_FOR_GPU, "no kernel image fits the device"),
    DESCRIBE(ERROR_INVALID_PTX, "the PTX is invalid"),
    DESCRIBE(ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new"),
    DESCRIBE(ERROR_INVALID_HANDLE, "a handle is invalid"),
    DESCRIBE(ERROR_ILLEGAL_STATE, "the call is illegal in this state"),
    DESCRIBE(ERROR_NOT_FOUND, "there is no such symbol"),
    DESCRIBE(ERROR_NOT_READY, "the work has not finished"),
    DESCRIBE(ERROR_ILLEGAL_ADDRESS, "an access was out of bounds"),
    DESCRIBE(ERROR_CONTEXT_IS_DESTROYED, "the context has been released"),
    DESCRIBE(ERROR_MISALIGNED_ADDRESS, "an access was misaligned"),
    DESCRIBE(ERROR_LAUNCH_FAILED, "work on the device faulted"),
    DESCRIBE(ERROR_STREAM_CAPTURE_UNSUPPORTED, "illegal in a capture"),
    DESCRIBE(ERROR_STREAM_CAPTURE_INVALIDATED, "an error spoiled the capture"),
    DESCRIBE(ERROR_STREAM_CAPTURE_MERGE, "two captures would merge"),
    DESCRIBE(ERROR_STREAM_CAPTURE_UNMATCHED, "another stream began capture"),
    DESCRIBE(ERROR_STREAM_CAPTURE_UNJOINED, "a fork was not joined"),
    DESCRIBE(ERROR_STREAM_CAPTURE_ISOLATION, "a wait leaves the capture"),
    DESCRIBE(ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream would capture"),
    DESCRIBE(ERROR_CAPTURED_EVENT, "the event was recorded in a capture"),
    DESCRIBE(ERROR_STREAM_CAPTURE_WRONG_THREAD, "another thread began capture"),
};
#undef DESCRIBE

static CUresult describe(CUresult Code, const char *Description::*Part,
                         const char **Result) {
  if (!Result)
    return CUDA_ERROR_INVALID_VALUE;
  *Result = nullptr;
  for (const Description &D : Descriptions)
    if (D.Code == Code)
      *Result = D.*Part;
  return *Result ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult Code, const char **Name) {
  return describe(Code, &Description::Name, Name);
}

CUresult cuGetErrorString(CUresult Code, const char **Text) {
  return describe(Code, &Description::Text, Text);
}
