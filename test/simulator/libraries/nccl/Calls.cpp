/// \file
/// NCCL's entry points. Only communicators that do not block are simulated, and
/// they take that freedom: a call has no effect until its thread has polled.

#include "test/simulator/libraries/common/Declare.h"
#include "test/simulator/libraries/common/Handles.h"
#include "test/simulator/libraries/common/Settings.h"
#include "test/simulator/libraries/nccl/Collective.h"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <thread>

using namespace ingot;
using namespace ingot::sim;
using nccl::Result;
namespace cuda = runtime::cuda;
using cuda::Stream;

INGOT_NCCL_FUNCTIONS(INGOT_SIM_DECLARE)

namespace {

/// A call that has returned ncclInProgress.
struct Pending {
  /// Tries to finish it, and tells whether it did.
  std::function<bool()> Advance;
  std::thread::id Caller = std::this_thread::get_id();
  bool Polled = false;
};

struct Communicator {
  /// Queued and captured work holds a share of it.
  std::shared_ptr<Clique> Members;
  CUcontext Context;
  std::optional<Pending> Busy = {};
  Result Failure = Result::Success;
  bool Finalized = false;
  std::thread::id Owner = std::this_thread::get_id();

  void checkUsable() const {
    if (Busy)
      refuse(Result::InvalidUsage, "an earlier call is still in progress");
    if (Failure != Result::Success)
      refuse(Failure);
    if (Finalized)
      refuse(Result::InvalidUsage, "the communicator has been finalized");
  }
};

using Table = Handles<nccl::Comm, Communicator, Result::InvalidArgument>;

} // namespace

/// Runs the body of the entry point \p Name. Calls take turns.
static Result call(const char *Name, const std::function<void(Table &)> &Run) {
  static std::mutex Lock;
  static auto &All = *new Table("communicator");
  std::scoped_lock Guard(Lock);
  return statusOf<Result>(Name, [&] { Run(All); });
}

/// What the real library would have logged last.
static std::atomic<const char *> LastWarning = "";

/// Under a cgroup for each task, the real library cannot open a peer's memory.
/// This one is as strict when only CUDA_VISIBLE_DEVICES hides the peer.
static void checkPeersAreVisible(const Clique &Members) {
  const char *Disabled = std::getenv("NCCL_P2P_DISABLE");
  if (Disabled && std::string_view(Disabled) == "1")
    return;
  std::vector<int> Visible = Settings::fromEnvironment().Visible;
  for (int Rank = 0; Rank < Members.size(); ++Rank)
    if (std::ranges::none_of(Visible, [&](int Gpu) {
          return std::bit_cast<std::array<char, 16>>(uuidOf(Gpu)) ==
                 Members.seat(Rank).Gpu;
        })) {
      LastWarning = "Cuda failure 101 'invalid device ordinal'";
      refuse(Result::UnhandledCudaError);
    }
}

static void checkDriver(CUresult Outcome) {
  if (Outcome != CUDA_SUCCESS)
    refuse(Result::UnhandledCudaError);
}

[[noreturn]] static void defer(Communicator &C, std::function<bool()> Advance) {
  C.Busy = Pending{std::move(Advance)};
  refuse(Result::InProgress);
}

static Result start(const char *Name, Collective::Kind What, const void *Source,
                    void *Target, size_t Count, nccl::Type Element,
                    nccl::Operator Op, nccl::Comm Handle, Stream Given) {
  // A first call connects to the peers, and may wait for them there.
  static const bool Sticks = Settings::fromEnvironment().NcclSticks;
  if (Sticks)
    for (;;)
      ::pause();
  return call(Name, [&](Table &All) {
    Communicator &C = All[Handle];
    C.checkUsable();
    if (Op != nccl::Operator::Sum)
      refuse(Result::InvalidArgument, "only sums are simulated");
    CUcontext Current = nullptr;
    checkDriver(cuCtxGetCurrent(&Current));
    if (Current != C.Context)
      refuse(Result::InvalidUsage, "the communicator is of another device");
    auto *Queue = reinterpret_cast<CUstream>(Given);
    CUstreamCaptureStatus Capture{};
    checkDriver(cuStreamIsCapturing(Queue, &Capture));
    LibraryWork Work = makeWork(
        {What, std::bit_cast<uint64_t>(Source), std::bit_cast<uint64_t>(Target),
         Count, Element, Capture != CU_STREAM_CAPTURE_STATUS_NONE},
        C.Members);
    defer(C, [Queue, Work = std::move(Work)] {
      checkDriver(ingotSimEnqueue(Queue, &Work));
      return true;
    });
  });
}

const char *ncclGetErrorString(Result Code) {
  switch (Code) {
  case Result::Success:
    return "no error";
  case Result::UnhandledCudaError:
    return "unhandled cuda error";
  case Result::SystemError:
    return "unhandled system error";
  case Result::InvalidArgument:
    return "invalid argument";
  case Result::InvalidUsage:
    return "invalid usage";
  case Result::RemoteError:
    return "remote process exited or there was a network error";
  case Result::InProgress:
    return "NCCL operation in progress";
  }
  return "unknown result code";
}

const char *ncclGetLastError(nccl::Comm) { return LastWarning; }

Result ncclGetVersion(int *Version) {
  *Version = Settings::fromEnvironment().NcclVersion;
  return Result::Success;
}

Result ncclGetUniqueId(nccl::UniqueId *Id) {
  return call(__func__, [&](Table &) { *Id = Clique::makeId(); });
}

Result ncclCommInitRankConfig(nccl::Comm *Handle, int Ranks, nccl::UniqueId Id,
                              int Rank, nccl::Config *Config) {
  return call(__func__, [&](Table &All) {
    if (!Config || Config->Magic != nccl::Config().Magic ||
        Config->Size < sizeof(nccl::Config) || Config->Blocking != 0)
      refuse(Result::InvalidArgument,
             "the configuration is invalid, or blocks, which is not simulated");
    CUcontext Context = nullptr;
    CUdevice Device = 0;
    CUuuid Gpu{};
    checkDriver(cuCtxGetCurrent(&Context));
    checkDriver(cuCtxGetDevice(&Device));
    checkDriver(cuDeviceGetUuid(&Gpu, Device));
    auto Members =
        std::make_shared<Clique>(Id, Rank, Ranks, std::to_array(Gpu.bytes));
    *Handle = All.add({Members, Context});
    defer(All[*Handle], [&Joined = *Members] {
      if (!Joined.isComplete())
        return false;
      checkPeersAreVisible(Joined);
      return true;
    });
  });
}

Result ncclCommGetAsyncError(nccl::Comm Handle, Result *State) {
  return call(__func__, [&](Table &All) {
    Communicator &C = All[Handle];
    if (C.Busy && C.Busy->Caller == std::this_thread::get_id() &&
        std::exchange(C.Busy->Polled, true)) {
      bool Ended = true;
      C.Failure = statusOf<Result>("a call in progress",
                                   [&] { Ended = C.Busy->Advance(); });
      if (Ended)
        C.Busy.reset();
    }
    if (C.Members->hasLostPeer())
      C.Failure = Result::RemoteError;
    *State =
        C.Busy && C.Failure == Result::Success ? Result::InProgress : C.Failure;
  });
}

Result ncclCommFinalize(nccl::Comm Handle) {
  return call(__func__, [&](Table &All) {
    Communicator &C = All[Handle];
    C.checkUsable();
    C.Finalized = true;
    defer(C, [] { return true; });
  });
}

Result ncclCommDestroy(nccl::Comm Handle) {
  return call(__func__, [&](Table &All) {
    const Communicator &C = All[Handle];
    if (C.Busy || !C.Finalized)
      refuse(Result::InvalidUsage, "the communicator is not yet finalized");
    // The real library would wait for ever.
    if (C.Members.use_count() > 1)
      refuse(Result::InvalidUsage,
             "a graph or a stream still holds the communicator's work");
    All.take(Handle);
  });
}

Result ncclCommAbort(nccl::Comm Handle) {
  return call(__func__, [&](Table &All) {
    if (All[Handle].Owner != std::this_thread::get_id() &&
        Settings::fromEnvironment().NcclVersion < nccl::FirstWithSafeAbort) {
      std::fputs("cuda-sim: ncclCommAbort: another thread may not call this "
                 "before NCCL 2.23\n",
                 stderr);
      stopAtFinding();
    }
    All.take(Handle).Members->leave();
  });
}

Result ncclAllReduce(const void *Source, void *Target, size_t Count,
                     nccl::Type Element, nccl::Operator Op, nccl::Comm Handle,
                     Stream Queue) {
  return start(__func__, Collective::Kind::AllReduce, Source, Target, Count,
               Element, Op, Handle, Queue);
}

Result ncclReduceScatter(const void *Source, void *Target, size_t Count,
                         nccl::Type Element, nccl::Operator Op,
                         nccl::Comm Handle, Stream Queue) {
  return start(__func__, Collective::Kind::ReduceScatter, Source, Target, Count,
               Element, Op, Handle, Queue);
}

Result ncclAllGather(const void *Source, void *Target, size_t Count,
                     nccl::Type Element, nccl::Comm Handle, Stream Queue) {
  return start(__func__, Collective::Kind::AllGather, Source, Target, Count,
               Element, nccl::Operator::Sum, Handle, Queue);
}
