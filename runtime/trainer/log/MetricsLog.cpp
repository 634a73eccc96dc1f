#include "runtime/trainer/log/MetricsLog.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <iterator>

namespace ingot::runtime {

static constexpr std::string_view LineStart = "{\"step\": ";
static constexpr std::string_view ValidationKey = ", \"validation\": ";

/// Writes the shortest text that reads back as \p Value in its own type.
template <typename T>
static void addField(std::string &Json, std::string_view Name, T Value) {
  auto Out = std::back_inserter(Json);
  fmt::format_to(Out, "{}{:?}: ", Json.ends_with('{') ? "" : ", ", Name);
  if (std::isfinite(Value))
    fmt::format_to(Out, "{}", Value);
  else
    Json += "null";
}

/// Leaves out a metric whose name the line already uses for something else.
static void forMetrics(const Scores &Means,
                       std::initializer_list<std::string_view> Taken,
                       const auto &Visit) {
  for (const Metric &Next : Means.Metrics)
    if (std::ranges::find(Taken, Next.Name) == Taken.end())
      Visit(Next.Name, Next.Value);
}

static void forScores(const Scores &Means, const auto &Visit) {
  Visit("loss", Means.Loss);
  forMetrics(Means, {"loss", "samples"}, Visit);
}

std::string validationJson(const Scores &Means) {
  std::string Json = "{";
  forScores(Means, [&](std::string_view Name, double Value) {
    addField(Json, Name, Value);
  });
  addField(Json, "samples", Means.Samples);
  return Json + "}";
}

static size_t bytesThrough(const SharedBytes &Content, LogPlace Last) {
  std::string_view Log = asText(Content.Bytes);
  PageReleaser Pages(Content, /*Stride=*/1 << 20);
  for (size_t Size = 0;;) {
    Pages.reach(Size);
    size_t End = Log.find('\n', Size);
    std::string_view Line = Log.substr(Size, End - Size);
    if (End == std::string_view::npos || !Line.starts_with(LineStart))
      return Size;
    Line.remove_prefix(LineStart.size());
    auto Step = parseNumber<uint64_t>(Line.substr(0, Line.find(',')));
    bool IsValidation = Line.find(ValidationKey) != std::string_view::npos;
    if (!Step || Last.precedes(*Step, IsValidation))
      return Size;
    Size = End + 1;
  }
}

size_t MetricsLog::cut(const std::filesystem::path &Path, LogPlace End) {
  File Log(Path, O_WRONLY | O_CREAT);
  size_t Size = bytesThrough(readFile(Path), End);
  Log.truncate(Size);
  return Size;
}

MetricsLog::MetricsLog(const std::filesystem::path &Path, LogPlace End) {
  moveTo(Path, End);
  Line.reserve(1 << 16);
  Unwritten.reserve(1 << 16);
}

void MetricsLog::moveTo(const std::filesystem::path &Path, LogPlace End) {
  Size = cut(Path, End);
  Out = std::make_unique<File>(Path, O_WRONLY | O_APPEND);
  Events = std::make_unique<EventLog>(Path.parent_path(), End);
}

void MetricsLog::startLine(uint64_t Step) {
  Line = LineStart;
  fmt::format_to(std::back_inserter(Line), "{}", Step);
}

void MetricsLog::finishLine() {
  Line += "}\n";
  Unwritten += Line;
  Out->append(Unwritten, Size);
}

void MetricsLog::addStep(const StepRecord &Record) {
  startLine(Record.Step);
  Events->start(Record.Step);
  auto Add = [&](std::string_view Name, double Value) {
    addField(Line, Name, static_cast<float>(Value));
    Events->add("train", Name, static_cast<float>(Value));
  };
  Add("loss", Record.Means->Loss);
  Add("rate", Record.Rate);
  Add("grad_norm", Record.GradNorm);
  Add("step_ms", Record.Milliseconds);
  Add("wait_ms", Record.WaitMilliseconds);
  if (Record.LossScale) {
    Add("loss_scale", *Record.LossScale);
    Line += Record.Skipped ? ", \"skipped\": true" : ", \"skipped\": false";
    Events->add("train", "skipped", Record.Skipped ? 1 : 0);
  }
  forMetrics(*Record.Means,
             {"step", "loss", "rate", "grad_norm", "step_ms", "wait_ms",
              "loss_scale", "skipped", "validation"},
             Add);
  finishLine();
  Events->finish();
}

void MetricsLog::addValidation(uint64_t Step, const Scores &Means,
                               bool IsBest) {
  startLine(Step);
  Line += ValidationKey;
  Line += validationJson(Means);
  Line += IsBest ? ", \"best\": true" : "";
  finishLine();
  Events->start(Step);
  forScores(Means, [&](std::string_view Name, double Value) {
    Events->add("validation", Name, static_cast<float>(Value));
  });
  Events->finish();
}

void MetricsLog::sync() {
  Out->append(Unwritten, Size);
  Out->sync();
  Events->sync();
}

} // namespace ingot::runtime
