#include "runtime/trainer/log/Progress.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>

using namespace std::chrono_literals;

namespace ingot::runtime {

static constexpr std::chrono::milliseconds BarInterval = 100ms;
static constexpr std::chrono::milliseconds LineInterval = 5s;
static constexpr std::string_view EraseLine = "\r\x1b[K";

/// Without metrics. It allows for growth, so that the bar keeps its length.
static constexpr size_t UsualStatusWidth = 58;

static constexpr const char *WidthVariable = "INGOT_TERMINAL_WIDTH";

static bool canRedraw(int Descriptor) {
  if (std::getenv(WidthVariable))
    return true;
  const char *Kind = std::getenv("TERM");
  return ::isatty(Descriptor) != 0 &&
         (!Kind || std::string_view(Kind) != "dumb");
}

static size_t terminalWidth(int Descriptor) {
  if (const char *Width = std::getenv(WidthVariable))
    return std::max<size_t>(parseNumber<size_t>(Width).value_or(80), 1);
  winsize Size{};
  bool Known = ::ioctl(Descriptor, TIOCGWINSZ, &Size) == 0 && Size.ws_col != 0;
  return Known ? Size.ws_col : 80;
}

static void addDuration(std::string &Text, double Seconds) {
  auto Whole = std::llround(std::min(Seconds, 1e15));
  auto Out = std::back_inserter(Text);
  if (Whole >= 3600)
    fmt::format_to(Out, "{}h{:02}m", Whole / 3600, Whole / 60 % 60);
  else if (Whole >= 60)
    fmt::format_to(Out, "{}m{:02}s", Whole / 60, Whole % 60);
  else
    fmt::format_to(Out, "{}s", Whole);
}

Progress::Progress(int Descriptor, uint64_t Done, uint64_t Steps,
                   uint64_t BatchSize, size_t Metrics, Clock::time_point Now)
    : Descriptor(Descriptor), OnTerminal(canRedraw(Descriptor)),
      FirstStep(Done + 1), Steps(Steps), BatchSize(BatchSize), Started(Now),
      LastShown(Now), NextSkipLine(Now), MetricSums(Metrics) {
  Status.reserve(1024 + 64 * Metrics);
  Line.reserve(1024 + 64 * Metrics);
}

Progress::~Progress() {
  if (BarShown)
    put("\n");
}

void Progress::bequeathTerminal(int Descriptor) {
  if (canRedraw(Descriptor))
    ::setenv(WidthVariable, fmt::to_string(terminalWidth(Descriptor)).c_str(),
             1);
}

void Progress::put(std::string_view Text) const {
  [[maybe_unused]] ssize_t Written =
      ::write(Descriptor, Text.data(), Text.size());
}

void Progress::step(const StepRecord &Record, Clock::time_point Now) {
  if (Record.Step == FirstStep)
    FirstEnded = Now;
  ++Count;
  if (!Record.Skipped || std::isfinite(Record.Means->Loss)) {
    LossSum += Record.Means->Loss;
    for (size_t I = 0; I < MetricSums.size(); ++I)
      if (double Value = Record.Means->Metrics[I].Value; !std::isnan(Value)) {
        MetricSums[I].first += Value;
        ++MetricSums[I].second;
      }
    ++LossCount;
  }
  if (Record.Skipped) {
    ++Skips;
    LastSkip = Record;
  }
  if (Now >= NextSkipLine || Record.Step == Steps)
    saySkipped(Now);
  MillisecondSum += Record.Milliseconds;
  if (Now - LastShown < (OnTerminal ? BarInterval : LineInterval) &&
      Record.Step != FirstStep && Record.Step != Steps)
    return;
  describe(Record, Now);
  if (OnTerminal) {
    drawBar(Record.Step);
  } else {
    Status += '\n';
    put(Status);
  }
  LastShown = Now;
  Count = LossCount = 0;
  LossSum = MillisecondSum = 0;
  std::ranges::fill(MetricSums, std::pair(0.0, uint64_t{0}));
}

void Progress::saySkipped(Clock::time_point Now) {
  if (Skips == 0)
    return;
  Line = BarShown ? EraseLine : "";
  auto Out = std::back_inserter(Line);
  fmt::format_to(
      Out, "step {}/{}  skipped: the gradient overflowed at loss scale {}",
      LastSkip.Step, Steps, LastSkip.LossScale.value_or(1));
  if (Skips > 1)
    fmt::format_to(Out, " ({} skipped since the last such line)", Skips);
  Line += '\n';
  put(Line);
  BarShown = false;
  Skips = 0;
  NextSkipLine = Now + LineInterval;
}

static double meanOf(double Sum, uint64_t Count) {
  return Count == 0 ? NAN : Sum / static_cast<double>(Count);
}

/// On a terminal, only those that leave room for a bar.
void Progress::addMetrics(const Scores &Means) {
  constexpr size_t ShortBar = 14;
  size_t Room = OnTerminal ? terminalWidth(Descriptor) : SIZE_MAX;
  MetricsWidth = 0;
  for (size_t I = 0; I < MetricSums.size(); ++I) {
    if (MetricSums[I].second == 0)
      continue;
    const std::string &Name = Means.Metrics[I].Name;
    size_t Width = Name.size() + std::string_view("   0.1234").size();
    if (UsualStatusWidth + MetricsWidth + Width + ShortBar > Room)
      return;
    MetricsWidth += Width;
    fmt::format_to(std::back_inserter(Status), "  {} {:#.4g}", Name,
                   meanOf(MetricSums[I].first, MetricSums[I].second));
  }
}

void Progress::describe(const StepRecord &Record, Clock::time_point Now) {
  using Seconds = std::chrono::duration<double>;
  uint64_t Step = Record.Step;
  Status.clear();
  auto Out = std::back_inserter(Status);
  fmt::format_to(Out, "step {}/{}  loss {:#.4g}", Step, Steps,
                 meanOf(LossSum, LossCount));
  addMetrics(*Record.Means);
  if (Step == FirstStep && Step != Steps)
    return;
  double Rate =
      static_cast<double>(BatchSize) * 1e3 / meanOf(MillisecondSum, Count);
  // At least three digits.
  int Decimals = Rate > 0 && Rate < 100
                     ? 2 - static_cast<int>(std::floor(std::log10(Rate)))
                     : 0;
  fmt::format_to(Out, "  {:.{}f} samples/s  ", Rate, Decimals);
  // Wall time, so that validating and saving count too.
  addDuration(Status, Step == Steps ? Seconds(Now - Started).count()
                                    : meanOf(Seconds(Now - FirstEnded).count(),
                                             Step - FirstStep) *
                                          static_cast<double>(Steps - Step));
  Status += Step == Steps ? " in all" : " left";
}

void Progress::drawBar(uint64_t Step) {
  // The last column stays free: some terminals wrap on reaching it.
  size_t Width = terminalWidth(Descriptor) - 1;
  size_t Taken = std::max(Status.size(), UsualStatusWidth + MetricsWidth) + 3;
  Line = EraseLine;
  if (Width >= Taken + 5) {
    size_t Cells = std::min<size_t>(Width - Taken, 40);
    auto Full = static_cast<size_t>(__uint128_t{Cells} * Step / Steps);
    Line += '[';
    Line.append(Full, '#').append(Cells - Full, '-').append("] ");
  }
  Line.append(Status, 0, Width);
  put(Line);
  BarShown = true;
}

void Progress::validation(uint64_t Step, const Scores &Means, bool IsBest) {
  std::string Text = fmt::format("step {}/{}  validation  loss {:#.4g}", Step,
                                 Steps, Means.Loss);
  for (const Metric &Next : Means.Metrics)
    Text += std::isnan(Next.Value)
                ? fmt::format("  {} none", Next.Name)
                : fmt::format("  {} {:#.4g}", Next.Name, Next.Value);
  say(IsBest ? Text + "  (best)" : Text);
}

std::string Progress::asLine(std::string_view Message) const {
  return fmt::format("{}{}\n", OnTerminal ? EraseLine : "", Message);
}

void Progress::say(std::string_view Message) {
  put(fmt::format("{}{}\n", BarShown ? EraseLine : "", Message));
  BarShown = false;
}

} // namespace ingot::runtime
