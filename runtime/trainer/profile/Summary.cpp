#include "runtime/trainer/profile/Summary.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace ingot::runtime::profile {

static constexpr size_t RowsShown = 15;
static constexpr std::array Phases = {abi::Work::FORWARD, abi::Work::BACKWARD,
                                      abi::Work::UPDATE};

static std::string describeSplit(const Profile &Found) {
  const Split &Job = Found.Job;
  std::string Text = fmt::format(
      "profile of steps {} to {}: {:.2f} ms a step\n", Found.FirstStep,
      Found.FirstStep + Found.Steps - 1, Job.total());
  auto Add = [&](const char *Name, double Time, const std::string &More = "") {
    Text += fmt::format("  {:<25}{:>9.2f} ms {:>5.1f}%{}\n", Name, Time,
                        shareOf(Time, Job.total()), More);
  };
  std::vector<std::string> Parts;
  Parts.reserve(Phases.size());
  for (abi::Work::Phase Phase : Phases)
    Parts.push_back(
        fmt::format("{} {:.2f}", nameOf(Phase), Found.millisecondsIn(Phase)));
  Add("waiting for data", Job.Data);
  Add("compute", Job.Compute, fmt::format("  ({})", fmt::join(Parts, ", ")));
  if (Found.Replicas.size() > 1)
    Add("communication, not hidden", Job.Communication);
  Add("other work on the host", Job.Host);
  if (Found.Replicas.size() > 1)
    Text += fmt::format(
        "  the slowest is replica {}, with {:.2f} ms of its own a step; the "
        "fastest has {:.2f}\n",
        Found.slowest(), Found.Replicas[Found.slowest()].own(),
        std::ranges::min(Found.Replicas, {}, &Split::own).own());
  return Text;
}

/// Of the two rates, the one that is nearer its ceiling.
static std::string describeRate(const Row &Each, const Ceiling &Limit) {
  double Flops = rateOf(Each.Flops, Each.Milliseconds);
  double Bytes = rateOf(Each.Bytes, Each.Milliseconds);
  double OfFlops = shareOf(Flops * 1e9, Limit.Flops);
  double OfBytes = shareOf(Bytes * 1e9, Limit.Bytes);
  bool Computes = Flops > 0 && (OfFlops >= OfBytes || Limit.Flops == 0);
  bool HasLimit = (Computes ? Limit.Flops : Limit.Bytes) > 0;
  return fmt::format(
      "{:>9.1f} {:<7}{:>12}", Computes ? Flops : Bytes,
      Computes ? "GFLOP/s" : "GB/s",
      HasLimit ? fmt::format("{:.0f}%", Computes ? OfFlops : OfBytes) : "-");
}

static std::string describeKernels(const Row &Each) {
  if (Each.Kernels.empty())
    return "";
  size_t More = Each.Kernels.size() - 1;
  return fmt::format("  {}{}", Each.Kernels.front().Name,
                     More == 0 ? "" : fmt::format(" and {} more", More));
}

static std::string describeRows(const Profile &Found) {
  size_t Count = std::min(Found.Rows.size(), RowsShown);
  std::span Shown = std::span(Found.Rows).first(Count);
  auto LayerOf = [](const Row &Each) {
    return Each.Layer.empty() ? "(model)" : Each.Layer;
  };
  auto LineOf = [](const Row &Each) {
    return Each.Location.substr(Each.Location.rfind('/') + 1);
  };
  size_t LayerWidth = 7;
  size_t LineWidth = 4;
  for (const Row &Each : Shown) {
    LayerWidth = std::max(LayerWidth, Each.Layer.size());
    LineWidth = std::max(LineWidth, LineOf(Each).size());
  }
  auto Name = [&](const std::string &Layer, const std::string &Line,
                  const char *Phase) {
    return fmt::format("  {:<{}}  {:<{}}  {:<8}", Layer, LayerWidth, Line,
                       LineWidth, Phase);
  };
  auto Time = [&](double Milliseconds) {
    return fmt::format("{:>9.3f} {:>5.1f}%", Milliseconds,
                       shareOf(Milliseconds, Found.Job.total()));
  };

  std::string Text = Name("layer", "line", "phase") +
                     fmt::format("{:>9} {:>6}{:>9}{:>20}  kernel\n", "ms",
                                 "step", "rate", "of ceiling");
  for (const Row &Each : Shown)
    Text += Name(LayerOf(Each), LineOf(Each), nameOf(Each.Phase)) +
            Time(Each.Milliseconds) + describeRate(Each, Found.Limit) +
            describeKernels(Each) + "\n";
  double Rest = 0;
  for (const Row &Each : std::span(Found.Rows).subspan(Count))
    Rest += Each.Milliseconds;
  if (size_t More = Found.Rows.size() - Count; More != 0)
    Text += fmt::format("  {:<{}}{}\n", fmt::format("{} more", More),
                        LayerWidth + LineWidth + 12, Time(Rest));
  auto Measured = [](double Rate) {
    return Rate > 0 ? fmt::format("{:.1f}", Rate / 1e9) : "unknown";
  };
  return Text + fmt::format("  measured ceiling: {} GFLOP/s, {} GB/s\n",
                            Measured(Found.Limit.Flops),
                            Measured(Found.Limit.Bytes));
}

std::string toText(const Profile &Found, const Verdict &Judged) {
  return fmt::format("{}\n{}\nverdict: {}", describeSplit(Found),
                     describeRows(Found), Judged.Text);
}

using Json = nlohmann::ordered_json;

static void addSplit(const Split &Time, Json &Out) {
  Out["step_ms"] = Time.total();
  Out["data_ms"] = Time.Data;
  Out["compute_ms"] = Time.Compute;
  Out["communication_ms"] = Time.Communication;
  Out["host_ms"] = Time.Host;
}

std::string toJson(const Profile &Found, const Verdict &Judged) {
  Json Out = {{"first_step", Found.FirstStep}, {"steps", Found.Steps}};
  addSplit(Found.Job, Out);
  Out["verdict"] = {{"kind", Judged.Kind}, {"text", Judged.Text}};
  Out["ceiling"] = {{"gflops", Found.Limit.Flops / 1e9},
                    {"gb_per_s", Found.Limit.Bytes / 1e9}};
  Json Replicas = Json::array();
  for (const Split &Each : Found.Replicas) {
    Json Replica = {{"rank", Replicas.size()}};
    addSplit(Each, Replica);
    Replicas.push_back(Replica);
  }
  Out["replicas"] = Replicas;
  Out["slowest_replica"] = Found.slowest();
  Out["rows"] = Json::array();
  for (const Row &Each : Found.Rows) {
    Json Kernels = Json::array();
    for (const auto &[Name, Milliseconds] : Each.Kernels)
      Kernels.push_back({{"name", Name}, {"ms", Milliseconds}});
    Out["rows"].push_back({{"layer", Each.Layer},
                           {"location", Each.Location},
                           {"phase", nameOf(Each.Phase)},
                           {"ms", Each.Milliseconds},
                           {"gflops", rateOf(Each.Flops, Each.Milliseconds)},
                           {"gb_per_s", rateOf(Each.Bytes, Each.Milliseconds)},
                           {"flops", Each.Flops},
                           {"bytes", Each.Bytes},
                           {"launches", Each.Launches},
                           {"kernels", Kernels}});
  }
  return Out.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace ingot::runtime::profile
