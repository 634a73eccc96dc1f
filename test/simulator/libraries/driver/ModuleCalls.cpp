/// \file
/// The entry points that load and launch kernels.

#include "test/simulator/libraries/driver/Driver.h"
#include "test/simulator/libraries/driver/Image.h"

#include <cstring>
#include <vector>

using namespace ingot;
using namespace ingot::sim;

/// Hardware has no status for a race or an uninitialized read.
static CUresult statusFor(ptx::Fault::Kind Cause) {
  switch (Cause) {
  case ptx::Fault::Kind::Launch:
    return CUDA_ERROR_INVALID_VALUE;
  case ptx::Fault::Kind::OutOfBounds:
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  case ptx::Fault::Kind::Misaligned:
    return CUDA_ERROR_MISALIGNED_ADDRESS;
  default:
    return CUDA_ERROR_LAUNCH_FAILED;
  }
}

template <typename Body>
static void refuseFaults(Body Run) {
  try {
    Run();
  } catch (const ptx::Fault &Fault) {
    refuse(statusFor(Fault.Cause), Fault.what());
  } catch (const std::length_error &Limit) {
    refuse(CUDA_ERROR_LAUNCH_FAILED, Limit.what());
  }
}

static std::vector<std::byte> copyArguments(const ptx::Kernel &K,
                                            void **Arguments) {
  std::vector<std::byte> Bytes(K.ParameterBytes);
  for (size_t I = 0; I < K.Parameters.size(); ++I) {
    if (!Arguments || !Arguments[I])
      refuse(CUDA_ERROR_INVALID_VALUE, "kernel ", K.Name, " lacks argument ",
             I);
    std::memcpy(&Bytes[K.Parameters[I].Offset], Arguments[I],
                K.Parameters[I].Size);
  }
  return Bytes;
}

static void checkLoaded(const Function &F) {
  if (F.Owner->Unloaded)
    refuse(CUDA_ERROR_INVALID_HANDLE, "the module of kernel ", F.Kernel->Name,
           " has been unloaded");
}

CUresult cuModuleLoadData(CUmodule *Module, const void *Image) {
  return contextCall(__func__, [&](Context &C) {
    required(static_cast<const char *>(Image));
    C.Queues.forbidInCapture("loading a module");
    Driver &D = Driver::get();
    required(Module) = C.Modules.add(std::make_shared<LoadedModule>(
        LoadedModule{loadImage(Image, D.settings())}));
    D.Counts.count(isCubin(Image) ? "cubin_loads" : "ptx_loads");
  });
}

CUresult cuModuleUnload(CUmodule Module) {
  return contextCall(__func__, [&](Context &C) {
    C.Queues.forbidInCapture("unloading a module");
    C.Queues.drain();
    C.Modules.take(Module)->Unloaded = true;
  });
}

CUresult cuModuleGetFunction(CUfunction *Result, CUmodule Module,
                             const char *Name) {
  return contextCall(__func__, [&](Context &C) {
    const std::shared_ptr<LoadedModule> &Owner = C.Modules[Module];
    const ptx::Kernel *Kernel = Owner->Code.find(&required(Name));
    if (!Kernel)
      refuse(CUDA_ERROR_NOT_FOUND);
    required(Result) =
        C.Functions.add({Owner, Kernel, (48 << 10) - Kernel->SharedBytes});
  });
}

/// What the programming guide gives for one block.
static unsigned mostSharedBytes(unsigned Chip) {
  bool IsLarge = Chip == 90 || Chip / 10 == 10 || Chip == 110;
  return (Chip < 80                  ? 64
          : Chip == 80 || Chip == 87 ? 163
          : IsLarge                  ? 227
                                     : 99)
         << 10;
}

CUresult cuFuncSetAttribute(CUfunction Handle, CUfunction_attribute Attribute,
                            int Value) {
  return contextCall(__func__, [&](Context &C) {
    Function &F = C.Functions[Handle];
    checkLoaded(F);
    if (Attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      refuse(CUDA_ERROR_INVALID_VALUE, "attribute ", int(Attribute),
             " is not simulated");
    if (Value < 0 || Value + F.Kernel->SharedBytes >
                         mostSharedBytes(Driver::get().settings().Chip))
      refuse(CUDA_ERROR_INVALID_VALUE, "this chip cannot give kernel ",
             F.Kernel->Name, " ", Value, " bytes of dynamic shared memory");
    F.MostShared = Value;
  });
}

CUresult cuLaunchKernel(CUfunction Handle, unsigned GridX, unsigned GridY,
                        unsigned GridZ, unsigned BlockX, unsigned BlockY,
                        unsigned BlockZ, unsigned SharedBytes, CUstream Stream,
                        void **Arguments, void **Extra) {
  return contextCall(__func__, [&](Context &C) {
    const Function &F = C.Functions[Handle];
    checkLoaded(F);
    if (Extra)
      refuse(CUDA_ERROR_INVALID_VALUE, "`extra` is not simulated");
    if (SharedBytes > F.MostShared)
      refuse(CUDA_ERROR_INVALID_VALUE, "kernel ", F.Kernel->Name,
             " may have only ", F.MostShared,
             " bytes of dynamic shared memory");
    ptx::Dim3 Grid{GridX, GridY, GridZ}, Block{BlockX, BlockY, BlockZ};
    refuseFaults([&] { ptx::checkLaunch(*F.Kernel, Grid, Block); });

    ptx::Permuted Fragment = Driver::get().settings().Fragment;
    auto Run = [=, Frozen = copyArguments(*F.Kernel, Arguments)](Execution &E) {
      checkLoaded(F);
      refuseFaults([&] {
        ptx::launch(*F.Kernel, Grid, Block, Frozen, E, E.seed(), Fragment,
                    SharedBytes);
      });
    };
    C.Queues.submit(Stream, {.Name = "kernel " + F.Kernel->Name,
                             .Run = std::move(Run),
                             .Kind = "kernel_launches"});
  });
}

CUresult ingotSimEnqueue(CUstream Stream, const LibraryWork *Library) {
  return contextCall(Library->Name.c_str(), [&](Context &C) {
    C.Queues.submit(Stream, {.Name = Library->Name,
                             .Run = Library->Run,
                             .Kind = Library->Kind,
                             .Table = Library->Table,
                             .Variant = Library->Variant});
  });
}
