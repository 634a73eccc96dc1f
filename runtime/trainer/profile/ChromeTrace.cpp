#include "runtime/trainer/profile/ChromeTrace.h"

#include "runtime/trainer/profile/Profile.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace ingot::runtime::profile {
namespace {

using Json = nlohmann::ordered_json;

/// A replica is a process, and these are its threads. The loader's own follow.
enum Track : uint8_t { Steps = 1, Host, Compute, Collectives, Loader };

class Writer {
public:
  Writer(unsigned Rank, Instant Origin) : Rank(Rank), Origin(Origin) {
    describe("process_name", 0, {{"name", fmt::format("replica {}", Rank)}});
    nameTrack(Steps, "steps");
    nameTrack(Host, "host");
    nameTrack(Compute, "compute");
    nameTrack(Collectives, "collectives");
    nameTrack(Loader, "loader");
  }

  void nameTrack(unsigned Number, const std::string &Name) {
    describe("thread_name", Number, {{"name", Name}});
    describe("thread_sort_index", Number, {{"sort_index", Number}});
  }

  /// A track's slices come in order. One that would overlap the last starts
  /// where that ends, as a collective does that waits its turn.
  void slice(unsigned Number, const std::string &Name, Interval Time,
             const Json &Details = Json::object()) {
    Ends.resize(std::max<size_t>(Ends.size(), Number + 1), Origin);
    Time.Start = std::max(Time.Start, Ends[Number]);
    if (Time.End <= Time.Start)
      return;
    Ends[Number] = Time.End;
    auto Microseconds = [](Instant::duration Length) {
      return std::chrono::duration<double, std::micro>(Length).count();
    };
    add({{"name", Name},
         {"ph", "X"},
         {"ts", Microseconds(Time.Start - Origin)},
         {"dur", Microseconds(Time.End - Time.Start)},
         {"pid", process()},
         {"tid", thread(Number)},
         {"args", Details}});
  }

  std::string take() { return std::move(Text); }

private:
  // Viewers take process 0 for the kernel's, and expect no two threads to share
  // a number.
  unsigned process() const { return thread(0); }
  unsigned thread(unsigned Number) const { return (Rank + 1) * 100 + Number; }

  void describe(const char *What, unsigned Number, const Json &Details) {
    add({{"name", What},
         {"ph", "M"},
         {"pid", process()},
         {"tid", thread(Number)},
         {"args", Details}});
  }

  void add(const Json &Event) {
    Text += Text.empty() ? "" : ",\n";
    Text += Event.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  unsigned Rank;
  Instant Origin;
  std::vector<Instant> Ends;
  std::string Text;
};

} // namespace

static const char *nameOf(const abi::Collective &Work) {
  constexpr std::array<const char *, abi::Collective::Kind_ARRAYSIZE> Names{
      "all-reduce", "reduce-scatter", "all-gather", "copy to the card",
      "copy to the host"};
  return Names.at(Work.kind());
}

static void addStretch(const Stretch &Part, Interval Time, Writer &Out) {
  switch (Part.What) {
  case Stretch::Command: {
    const abi::Work &Work = Part.Source->work();
    const abi::Work::Part &Main = Work.parts().empty()
                                      ? abi::Work::Part::default_instance()
                                      : Work.parts(0);
    return Out.slice(Compute, Work.kernel(), Time,
                     {{"layer", Main.layer()},
                      {"phase", nameOf(Main.phase())},
                      {"location", Main.location()},
                      {"flops", Work.flops()},
                      {"bytes", Work.bytes()}});
  }
  case Stretch::Commands:
    return Out.slice(Compute, "kernels", Time);
  case Stretch::EarlierRuns:
    return Out.slice(Compute, "earlier turns", Time);
  case Stretch::Wait:
    return Out.slice(Compute, "wait for collectives", Time);
  case Stretch::Collective: {
    const abi::Collective &Work = Part.Source->collective();
    return Out.slice(
        Collectives, nameOf(Work), Time,
        {{"bytes", std::max(Work.source().bytes(), Work.target().bytes())}});
  }
  }
}

std::string traceReplica(unsigned Rank, Instant Origin,
                         const std::deque<StepTimes> &Kept,
                         std::span<const Prefetcher::Read> Reads) {
  Writer Out(Rank, Origin);
  for (const StepTimes &Step : Kept) {
    Interval Whole = {std::max(Step.Since, Step.Host.Paused.End),
                      Step.Moments.back().At};
    Out.slice(Steps, fmt::format("step {}", Step.Number), Whole);
    Out.slice(Host, "validate and save", Step.Host.Paused);
    Out.slice(Host, "agree to go on", Step.Host.Agreed);
    Out.slice(Loader, "fetch a batch", Step.Host.Fetched,
              {{"step", Step.Number}});
    for (const Stretch &Part : Step.Layout->stretches())
      addStretch(Part, Step.during(Part), Out);
  }
  std::set<unsigned> Named;
  for (const auto &[Thread, Time] : Reads) {
    unsigned Number = Loader + 1 + Thread;
    if (Named.insert(Thread).second)
      Out.nameTrack(Number, fmt::format("loader thread {}", Thread));
    Out.slice(Number, "read", Time);
  }
  return Out.take();
}

std::string joinTraces(std::span<const std::string> Replicas) {
  return fmt::format(
      "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{}\n]}}\n",
      fmt::join(Replicas, ",\n"));
}

} // namespace ingot::runtime::profile
