#include "runtime/report/Progress.h"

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
                   uint64_t BatchSize, Clock::time_point Now)
    : Descriptor(Descriptor), OnTerminal(canRedraw(Descriptor)),
      FirstStep(Done + 1), Steps(Steps), BatchSize(BatchSize), Started(Now),
      LastShown(Now), NextSkipLine(Now) {
  Status.reserve(1024);
  Line.reserve(1024);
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
  ++Count;
  if (!Record.Skipped || std::isfinite(Record.Means->Loss)) {
    LossSum += Record.Means->Loss;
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
  describe(Record.Step, Now);
  if (OnTerminal) {
    drawBar(Record.Step);
  } else {
    Status += '\n';
    put(Status);
  }
  LastShown = Now;
  Count = LossCount = 0;
  LossSum = MillisecondSum = 0;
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

void Progress::describe(uint64_t Step, Clock::time_point Now) {
  double Milliseconds = MillisecondSum / static_cast<double>(Count);
  Status.clear();
  fmt::format_to(std::back_inserter(Status),
                 "step {}/{}  loss {:#.4g}  {:.0f} samples/s  ", Step, Steps,
                 LossCount == 0 ? NAN
                                : LossSum / static_cast<double>(LossCount),
                 static_cast<double>(BatchSize) * 1e3 / Milliseconds);
  // The whole time so far, so that validating and saving count too.
  double Elapsed = std::chrono::duration<double>(Now - Started).count();
  addDuration(Status, Step == Steps
                          ? Elapsed
                          : Elapsed * static_cast<double>(Steps - Step) /
                                static_cast<double>(Step - FirstStep + 1));
  Status += Step == Steps ? " in all" : " left";
}

void Progress::drawBar(uint64_t Step) {
  // The last column stays free: some terminals wrap on reaching it.
  size_t Width = terminalWidth(Descriptor) - 1;
  // Allows for the status to grow, so that the bar keeps its length.
  size_t Taken = std::max<size_t>(Status.size(), 58) + 3;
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
    Text += fmt::format("  {} {:#.4g}", Next.Name, Next.Value);
  say(IsBest ? Text + "  (best)" : Text);
}

void Progress::say(std::string_view Message) {
  put(fmt::format("{}{}\n", BarShown ? EraseLine : "", Message));
  BarShown = false;
}

} // namespace ingot::runtime
