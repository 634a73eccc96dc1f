/// \file
/// The entry points that allocate, fill and copy memory.

#include "test/simulator/libraries/driver/Driver.h"

#include <bit>
#include <cstring>
#include <vector>

using namespace ingot;
using namespace ingot::sim;

/// Checks one device range of \p W and adds it to the footprint.
static void declare(const Context &C, Work &W, CUdeviceptr Address, size_t Size,
                    bool Stores) {
  if (!C.Memory.slice(Address, Size))
    refuse(CUDA_ERROR_INVALID_VALUE, "out of bounds: no allocation holds ",
           Size, " bytes at ", Hex{Address});
  W.Declared.add(Address, Size, Stores);
  W.Declared.normalize();
}

/// Likewise for the host's range. Returns whether that is pinned.
static bool declareHost(Context &C, CUstream Stream, Work &W, void *Pointer,
                        size_t Size, bool Stores) {
  auto Address = std::bit_cast<uintptr_t>(Pointer);
  if (!Pointer || isDeviceAddress(Address))
    refuse(CUDA_ERROR_INVALID_VALUE, Hex{Address}, " is not host memory");
  std::shared_ptr<PinnedBlock> Block = C.Pinned.find(Pointer, Size);
  if (!Block) {
    C.Queues.forbidInCapture(Stream, "copying pageable memory");
    return false;
  }
  W.Pinned = {
      std::move(Block), {static_cast<std::byte *>(Pointer), Size}, Stores};
  W.Declared.add(Address, Size, Stores);
  W.Declared.normalize();
  return true;
}

/// Returns whether the source is pinned. Pageable memory is staged at once.
static bool upload(Context &C, CUdeviceptr To, const void *From, size_t Size,
                   CUstream Stream) {
  if (Size == 0)
    return false;
  Work W{"a copy to the device", {}};
  declare(C, W, To, Size, true);
  bool Pinned =
      declareHost(C, Stream, W, const_cast<void *>(From), Size, false);
  std::vector<std::byte> Staged;
  if (const auto *Bytes = static_cast<const std::byte *>(From); !Pinned)
    Staged.assign(Bytes, Bytes + Size);
  W.Run = [=, Staged = std::move(Staged)](Execution &E) {
    std::memcpy(E.write(To, Size, "the target"), Pinned ? From : Staged.data(),
                Size);
  };
  C.Queues.submit(Stream, std::move(W));
  return Pinned;
}

/// A copy to pageable memory ends before the call does.
static void download(Context &C, void *To, CUdeviceptr From, size_t Size,
                     CUstream Stream, bool Wait) {
  if (Size == 0)
    return;
  Work W{"a copy to the host", [=](Execution &E) {
           ptx::Region Source = E.access(From, Size, false, "the source");
           auto *Target = static_cast<std::byte *>(To);
           for (size_t I = 0; I < Size; ++I)
             Target[I] = Source.Written[I] ? Source.Bytes[I] : Poison;
         }};
  declare(C, W, From, Size, false);
  Wait |= !declareHost(C, Stream, W, To, Size, true);
  if (Wait)
    C.Queues.forbidInCapture("a copy that the host waits for");
  C.Queues.submit(Stream, std::move(W));
  if (Wait)
    C.Queues.synchronize(Stream);
}

CUresult cuMemGetInfo(size_t *Free, size_t *Total) {
  return contextCall(__func__, [&](Context &C) {
    required(Free) = C.Memory.available();
    required(Total) = C.Memory.capacity();
  });
}

CUresult cuMemAlloc(CUdeviceptr *Address, size_t Size) {
  return contextCall(__func__, [&](Context &C) {
    C.Queues.forbidInCapture("allocating memory");
    required(Address) = C.Memory.allocate(Size);
    Stats &Counts = Driver::get().Counts;
    Counts.count("allocations");
    Counts.raise("peak_bytes", C.Memory.capacity() - C.Memory.available());
  });
}

CUresult cuMemFree(CUdeviceptr Address) {
  return contextCall(__func__, [&](Context &C) {
    C.Queues.forbidInCapture("freeing memory");
    C.Queues.drain();
    C.Memory.release(Address);
  });
}

CUresult cuMemHostAlloc(void **Pointer, size_t Size, unsigned Flags) {
  return contextCall(__func__, [&](Context &C) {
    checkFlags(Flags, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_WRITECOMBINED);
    C.Queues.forbidInCapture("allocating memory");
    required(Pointer) = C.Pinned.allocate(Size);
    Driver::get().Counts.count("pinned_allocations");
  });
}

CUresult cuMemFreeHost(void *Pointer) {
  return contextCall(__func__, [&](Context &C) {
    C.Queues.forbidInCapture("freeing memory");
    C.Queues.drain();
    C.Pinned.release(Pointer);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr To, unsigned char Value, size_t Size,
                         CUstream Stream) {
  return contextCall(__func__, [&](Context &C) {
    if (Size == 0)
      return;
    Work W{"a fill", [=](Execution &E) {
             std::memset(E.write(To, Size, "the target"), Value, Size);
           }};
    declare(C, W, To, Size, true);
    C.Queues.submit(Stream, std::move(W));
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr To, const void *From, size_t Size,
                           CUstream Stream) {
  return contextCall(__func__,
                     [&](Context &C) { upload(C, To, From, Size, Stream); });
}

CUresult cuMemcpyHtoD(CUdeviceptr To, const void *From, size_t Size) {
  return contextCall(__func__, [&](Context &C) {
    // From pageable memory, the call returns once the bytes are staged.
    if (upload(C, To, From, Size, nullptr))
      C.Queues.synchronize(CUstream{});
  });
}

CUresult cuMemcpyDtoHAsync(void *To, CUdeviceptr From, size_t Size,
                           CUstream Stream) {
  return contextCall(__func__, [&](Context &C) {
    download(C, To, From, Size, Stream, /*Wait=*/false);
  });
}

CUresult cuMemcpyDtoH(void *To, CUdeviceptr From, size_t Size) {
  return contextCall(__func__, [&](Context &C) {
    download(C, To, From, Size, nullptr, /*Wait=*/true);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr To, CUdeviceptr From, size_t Size,
                           CUstream Stream) {
  return contextCall(__func__, [&](Context &C) {
    if (Size == 0)
      return;
    Work W{"a copy on the device", [=](Execution &E) {
             ptx::Region Source = E.access(From, Size, false, "the source");
             ptx::Region Target = E.access(To, Size, true, "the target");
             std::memcpy(Target.Bytes, Source.Bytes, Size);
             std::memcpy(Target.Written, Source.Written, Size);
           }};
    declare(C, W, From, Size, false);
    declare(C, W, To, Size, true);
    if (Range{To, To + Size}.overlaps({From, From + Size}))
      refuse(CUDA_ERROR_INVALID_VALUE, "the source and the target overlap");
    C.Queues.submit(Stream, std::move(W));
  });
}
