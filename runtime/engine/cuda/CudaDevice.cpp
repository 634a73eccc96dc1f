#include "runtime/engine/cuda/CudaDevice.h"

#include "runtime/engine/core/Program.h"
#include "runtime/engine/core/Unrolling.h"
#include "runtime/engine/cuda/Ceiling.h"
#include "runtime/engine/cuda/Collectives.h"
#include "runtime/engine/cuda/CudaList.h"
#include "runtime/engine/cuda/Pinned.h"
#include "runtime/engine/cuda/Placement.h"
#include "runtime/support/Error.h"
#include "runtime/support/Trace.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <optional>

namespace ingot::runtime {
namespace cuda {
namespace {

/// What one batch holds from stage() to collect().
struct Slot {
  Pinned Inputs;
  Pinned Reports;
  Region Landing;
  Resource<Event> Landed;
  Resource<Event> Finished;
  uint64_t Mark = 0; ///< The watchdog's, for the work up to Finished.
};

/// Lists that run one after another, each so many times.
class GraphSeries final : public PreparedList {
public:
  void add(std::unique_ptr<CudaList> List, uint64_t Times) {
    Lists.emplace_back(std::move(List), Times);
  }

  void run() override {
    for (auto &[List, Times] : Lists)
      for (uint64_t Turn = 0; Turn < Times; ++Turn)
        List->run();
  }

private:
  std::vector<std::pair<std::unique_ptr<CudaList>, uint64_t>> Lists;
};

class CudaDevice final : public Device {
public:
  CudaDevice(const abi::Program &Program, Communicator &Job)
      : Card(Cu, takeGpu(Cu, Job)), Code(Cu, Card, Program),
        Lt(loadFor<Blas>(Program, &abi::Command::has_gemm)),
        Nn(loadFor<Dnn>(Program, &abi::Command::has_convolution)),
        HostBytes(checkHostArena(Program, Job.place().LocalSize)),
        Team(joinPeers(Job)), Arenas(Cu, Card, Program), Work(Cu.makeStream()),
        Copies(Cu.makeStream()), Side(Cu), Times(Cu),
        MainGemm(findMainGemm(Program)) {
    if (HostBytes != 0)
      Offloaded.emplace(
          Cu, HostBytes,
          "what is offloaded; stop other programs, or use more hosts");
    constexpr const char *Advice = "a batch; lower the batch size";
    for (size_t I = 0; I < BatchesInFlight; ++I)
      Slots.push_back({Pinned(Cu, Arenas.arena(abi::INPUT).Bytes, Advice),
                       Pinned(Cu, Arenas.arena(abi::REPORT).Bytes, Advice),
                       Arenas.landing(I), Cu.makeEvent(), Cu.makeEvent()});
    fill(Arenas.whole(), std::byte{0});
    // The copy stream writes there too.
    Cu.StreamSynchronize(Work.get());
  }

  ~CudaDevice() override {
    Guard.watchQuietly([&] {
      Cu.StreamSynchronize.cleanUp(Copies.get());
      Cu.StreamSynchronize.cleanUp(Work.get());
    });
  }

  void upload(abi::Arena Arena, uint64_t Offset,
              std::span<const std::byte> Bytes) override {
    if (Arena == abi::HOST)
      return (void)std::ranges::copy(Bytes,
                                     settleHost(Offset, Bytes.size()).begin());
    Address To = Arenas.locate(Arena, Offset, Bytes.size());
    finish([&] {
      if (!Bytes.empty())
        Cu.MemcpyHtoDAsync(To, Bytes.data(), Bytes.size(), Work.get());
    });
  }

  void download(abi::Arena Arena, uint64_t Offset,
                std::span<std::byte> Bytes) override {
    if (Arena == abi::HOST)
      return (void)std::ranges::copy(settleHost(Offset, Bytes.size()),
                                     Bytes.begin());
    Address From = Arenas.locate(Arena, Offset, Bytes.size());
    finish([&] {
      if (!Bytes.empty())
        Cu.MemcpyDtoHAsync(Bytes.data(), From, Bytes.size(), Work.get());
    });
  }

  void fill(abi::Arena Arena, std::byte Value) override {
    fill(Arenas.arena(Arena), Value);
  }

  // A loop is unrolled into the graph, which costs the host one launch however
  // long it is. Only one that would make a huge graph, and whose turns are
  // alike, is a graph of its own that the host launches for each.
  std::unique_ptr<PreparedList> prepare(const abi::CommandList &List) override {
    constexpr uint64_t MostUnrolled = 1 << 14;
    auto All = std::make_unique<GraphSeries>();
    CudaList::Calls Calls;
    auto Close = [&](uint64_t Times) {
      if (!Calls.empty())
        All->add(std::make_unique<CudaList>(Cu, Work.get(), Guard,
                                            std::exchange(Calls, {})),
                 Times);
    };
    bool Communicating = false;
    for (const abi::Command &Command : List.commands()) {
      if (Command.has_collective() || Command.has_wait())
        Communicating = !Command.has_wait() || Command.wait().spared() != 0;
      const abi::Loop &Loop = Command.loop();
      if (Communicating || countRuns(Command) <= MostUnrolled ||
          turnsDiffer(Loop)) {
        addCalls(Command, Calls);
        continue;
      }
      Close(1);
      abi::Command Once = Command;
      Once.mutable_loop()->set_times(1);
      addCalls(Once, Calls);
      Close(Loop.times());
    }
    Close(1);
    return All;
  }

  size_t depth() const override { return BatchesInFlight; }

  // collect() has waited for the slot's last batch, so nothing uses it.
  std::span<std::byte> stage() override { return nextSlot().Inputs.bytes(); }

  // A graph has the input arena's address frozen in, and the batch before may
  // still be reading it. So the slow copy, over the bus, goes to a landing
  // buffer meanwhile, and only a copy within the GPU waits its turn.
  void submit(PreparedList &List) override {
    Slot &Next = nextSlot();
    if (auto [Landing, Bytes] = Next.Landing; Bytes != 0)
      Guard.watch([&] {
        TraceRange Range("upload");
        Cu.MemcpyHtoDAsync(Landing, Next.Inputs.bytes().data(), Bytes,
                           Copies.get());
        Cu.EventRecord(Next.Landed.get(), Copies.get());
        Cu.StreamWaitEvent(Work.get(), Next.Landed.get(), 0);
        Cu.MemcpyDtoDAsync(Arenas.arena(abi::INPUT).Start, Landing, Bytes,
                           Work.get());
      });
    List.run();
    Guard.watch([&] {
      if (auto [Reports, Bytes] = Arenas.arena(abi::REPORT); Bytes != 0)
        Cu.MemcpyDtoHAsync(Next.Reports.bytes().data(), Reports, Bytes,
                           Work.get());
      Cu.EventRecord(Next.Finished.get(), Work.get());
    });
    Next.Mark = Guard.mark();
    ++Submitted;
  }

  std::span<const std::byte> collect() override {
    assert(Collected < Submitted && "no batch is in flight");
    Slot &Oldest = Slots[Collected++ % Slots.size()];
    Guard.watchUntil(Oldest.Mark,
                     [&] { Cu.EventSynchronize(Oldest.Finished.get()); });
    return Oldest.Reports.bytes();
  }

  void readMarks(uint32_t First, std::span<Moment> Out) override {
    Guard.watch([&] { Times.read(First, Out, Copies.get()); });
  }
  // An event between two kernels can cost as much as a small kernel does.
  unsigned markPeriod() const override { return 64; }

  DeviceTraits traits() const override { return {"NCCL", false}; }

  Ceiling measureCeiling() override {
    Ceiling Found = {.Bytes = measureTraffic(Cu, Card, Work.get())};
    if (Lt && MainGemm) {
      Found.Flops = measureFlops(Cu, Card, *Lt, *MainGemm, Work.get());
      Found.HasFasterTypes = MainGemm->type() == abi::F32;
    }
    return Found;
  }

private:
  std::span<std::byte> locateOnHost(uint64_t Offset, uint64_t Bytes) const {
    checkInArena(abi::HOST, HostBytes, Offset, Bytes);
    return Offloaded ? Offloaded->bytes().subspan(Offset, Bytes)
                     : std::span<std::byte>();
  }

  /// Likewise, once no copy uses them. Each list ends with all of its own.
  std::span<std::byte> settleHost(uint64_t Offset, uint64_t Bytes) {
    finish([] {});
    return locateOnHost(Offset, Bytes);
  }

  StartCall resolve(const abi::Collective &Command) {
    const abi::Slice &From = Command.source(), &To = Command.target();
    if (Command.kind() == abi::Collective::TO_CARD)
      return {
          Side, LatestLane = Lane::ToCard,
          [this, Target = Arenas.locate(To),
           Source = locateOnHost(From.offset(), From.bytes())](Stream Queue) {
            Cu.MemcpyHtoDAsync(Target, Source.data(), Source.size(), Queue);
          }};
    if (Command.kind() == abi::Collective::TO_HOST)
      return {Side, LatestLane = Lane::ToHost,
              [this, Source = Arenas.locate(From),
               Target = locateOnHost(To.offset(), To.bytes())](Stream Queue) {
                Cu.MemcpyDtoHAsync(Target.data(), Source, Target.size(), Queue);
              }};
    return {Side, LatestLane = Lane::Replicas,
            std::bind_front(&Collectives::enqueue, &team(),
                            team().resolve(Arenas, Command))};
  }

  CudaList::Call resolve(const abi::Command &Command) {
    if (Command.has_launch())
      return bind(Command.launch());
    if (Command.has_collective())
      return resolve(Command.collective());
    if (Command.has_wait())
      return WaitCall{Side, Command.wait().spared()};
    if (const abi::Mark &Mark = Command.mark(); Command.has_mark())
      return MarkCall{Cu, Times.at(Mark.index()),
                      Mark.of_collective() ? Side.stream(LatestLane) : nullptr};
    if (Command.has_convolution())
      return LibraryCall{Convolution(Nn.value(), Arenas, Command),
                         bind(Command.convolution().substitute()),
                         std::nullopt};
    const abi::Gemm &Gemm = Command.gemm();
    return LibraryCall{
        GemmCall(Lt.value(), Arenas, Command), bind(Gemm.substitute()),
        Gemm.has_fallback() ? std::optional(bind(Gemm.fallback()))
                            : std::nullopt};
  }

  /// A command that does not move is resolved once for all turns.
  void addCalls(const abi::Command &Whole, CudaList::Calls &Calls) {
    std::map<const abi::Command *, std::shared_ptr<CudaList::Call>> Known;
    unroll(Whole, [&](const abi::Command &Command, Turns Now) {
      std::shared_ptr<CudaList::Call> &Call = Known[&Command];
      if (!Call ||
          std::ranges::any_of(slicesOf(Command), &abi::Slice::steps_size)) {
        abi::Command Moved = Command;
        moveTo(Moved, Now);
        Call = std::make_shared<CudaList::Call>(resolve(Moved));
      }
      Calls.push_back(Call);
    });
  }

  /// Loads a library only if some command \p NeedsIt.
  template <typename Loaded>
  std::optional<Loaded> loadFor(const abi::Program &Program,
                                bool (abi::Command::*NeedsIt)() const) const {
    if (std::ranges::any_of(allCommands(Program), NeedsIt))
      return std::optional<Loaded>(std::in_place, Cu);
    return std::nullopt;
  }

  std::optional<Collectives> joinPeers(Communicator &Job) {
    if (Job.place().Size == 1)
      return std::nullopt;
    return std::optional<Collectives>(std::in_place, Cu, Job, Guard);
  }

  KernelCall bind(const abi::Launch &Launch) const {
    return {Cu, Code, Arenas, Launch};
  }

  Collectives &team() {
    if (!Team)
      throw Error("invalid program: it has collectives, but only one replica");
    return *Team;
  }

  /// Runs \p Queue, which may block, and waits for all work.
  template <typename Callable>
  void finish(const Callable &Queue) {
    Guard.watchUntil(Guard.mark(), [&] {
      Queue();
      Cu.StreamSynchronize(Work.get());
    });
  }

  void fill(Region Target, std::byte Value) {
    if (Target.Bytes != 0)
      Cu.MemsetAsync(Target.Start, std::to_integer<unsigned char>(Value),
                     Target.Bytes, Work.get());
  }

  Slot &nextSlot() {
    assert(Submitted - Collected < Slots.size() && "every slot is in flight");
    return Slots[Submitted % Slots.size()];
  }

  Driver Cu;
  Gpu Card;
  Kernels Code;
  std::optional<Blas> Lt;
  std::optional<Dnn> Nn;
  Watchdog Guard;
  /// Checked before the replicas meet, and so before any has taken its own.
  uint64_t HostBytes;
  std::optional<Collectives> Team;
  /// After all else that takes GPU memory, so that a shortage shows here.
  Memory Arenas;
  Resource<Stream> Work;
  Resource<Stream> Copies;
  SideStreams Side;
  /// Of the collective that was resolved last, which a mark may follow.
  Lane LatestLane = Lane::Replicas;
  std::optional<Pinned> Offloaded;
  Marks Times;
  std::optional<abi::Gemm> MainGemm;
  std::vector<Slot> Slots;
  uint64_t Submitted = 0;
  uint64_t Collected = 0;
};

} // namespace
} // namespace cuda

std::unique_ptr<Device> makeCudaDevice(const abi::Program &Program,
                                       Communicator &Job) {
  return std::make_unique<cuda::CudaDevice>(Program, Job);
}

} // namespace ingot::runtime
