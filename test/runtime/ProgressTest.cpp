#include "runtime/trainer/log/Progress.h"
#include "runtime/support/File.h"
#include "runtime/support/Text.h"
#include "test/runtime/Files.h"

#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

using namespace std::chrono_literals;

namespace ingot::runtime::test {
namespace {

using Showing = InFolder;

/// The first \p Count of 1000 steps, each of 32 samples and \p Pace long.
void show(int Descriptor, uint64_t Count, std::chrono::milliseconds Pace) {
  Progress::Clock::time_point Now;
  Progress Display(Descriptor, 0, 1000, 32, 1, Now);
  Scores Means = {2.5, {{"accuracy", 0.75}}, 32};
  for (uint64_t Step = 1; Step <= Count; ++Step)
    Display.step({Step, &Means, 0, 0, 1.0 * Pace.count()}, Now += Pace);
  Display.validation(Count, Means, /*IsBest=*/true);
}

TEST_F(Showing, AFileGetsAPlainLineNowAndThen) {
  show(File("log", O_WRONLY | O_CREAT).descriptor(), 60, 100ms);
  EXPECT_EQ(
      slurp("log"),
      "step 1/1000  loss 2.500  accuracy 0.7500\n"
      "step 51/1000  loss 2.500  accuracy 0.7500  320 samples/s  1m35s left\n"
      "step 60/1000  validation  loss 2.500  accuracy 0.7500  (best)\n");
}

TEST_F(Showing, TheSlowFirstStepIsLeftOutOfTheEstimate) {
  File Log("log", O_WRONLY | O_CREAT);
  Progress::Clock::time_point Now;
  Progress Display(Log.descriptor(), 10, 23, 32, 1, Now);
  auto Step = [&](uint64_t Number, double Accuracy,
                  std::chrono::milliseconds Took) {
    Scores Means = {2.5, {{"accuracy", Accuracy}}, 32};
    Display.step({Number, &Means, 0, 0, 1.0 * Took.count()}, Now += Took);
  };
  Step(11, 0, 60s);
  Step(12, 0.25, 4s);
  Step(13, 0.5, 4s);
  EXPECT_THAT(
      slurp("log"),
      mentions(
          "step 13/23  loss 2.500  accuracy 0.3750  8.00 samples/s  40s left"));
}

TEST_F(Showing, ASlowRateKeepsItsDigits) {
  File Log("log", O_WRONLY | O_CREAT);
  Progress::Clock::time_point Now;
  Scores Means;
  Progress(Log.descriptor(), 0, 1, 1, 0, Now)
      .step({1, &Means, 0, 0, 80e3}, Now + 80s);
  EXPECT_THAT(slurp("log"), mentions("  0.0125 samples/s"));
}

TEST_F(Showing, ATerminalGetsABarThatFits) {
  ::setenv("TERM", "xterm", 1);
  for (unsigned short Width : {20, 66, 80, 200}) {
    int Screen = -1;
    int Terminal = -1;
    winsize Size = {24, Width, 0, 0};
    if (::openpty(&Screen, &Terminal, nullptr, nullptr, &Size) != 0)
      GTEST_SKIP() << "no pseudo-terminals here";
    show(Terminal, 500, 1ms);
    std::string Shown;
    for (char Next = 0; Next != '\n' && ::read(Screen, &Next, 1) == 1;)
      Shown += Next;
    ::close(Terminal);
    ::close(Screen);

    std::vector<std::string_view> Frames = split(Shown, '\r');
    // Nothing, five bars, the validation, and its newline.
    ASSERT_EQ(Frames.size(), 8U) << Shown;
    for (std::string_view Frame : std::span(Frames).subspan(1, 5))
      EXPECT_LT(Frame.size() - std::string_view("\x1b[K").size(), Width);
    EXPECT_EQ(Frames[5].find("#-") != std::string_view::npos, Width >= 80);
    EXPECT_EQ(Frames[5].find("accuracy") != std::string_view::npos,
              Width == 200);
    EXPECT_THAT(Frames[5], mentions("step 401/1000"));
  }
}

} // namespace
} // namespace ingot::runtime::test
