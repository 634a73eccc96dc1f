#include "runtime/io/formats/Picture.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ingot::runtime {
namespace {

/// The pixels along one axis that make one resized pixel; none beyond the edge.
struct Taps {
  int64_t First = 0;
  std::vector<int32_t> Weights;
};

} // namespace

// Fixed point, and rounding after each axis, are what Pillow does.
static constexpr int WeightBits = 22;
static constexpr int32_t Half = 1 << (WeightBits - 1);

static uint8_t toByte(int64_t Sum) {
  return std::min<int64_t>(Sum >> WeightBits, UINT8_MAX);
}

/// For the \p Count pixels that lie \p Shift from the centre once \p From
/// pixels have become \p To.
static std::vector<Taps> makeTaps(int64_t From, int64_t To, int64_t Count,
                                  int64_t Shift) {
  double Scale = static_cast<double>(From) / static_cast<double>(To);
  double Reach = std::max(Scale, 1.0);
  int64_t Start = std::llrint(static_cast<double>(To - Count) / 2) + Shift;
  std::vector<Taps> All(Count);
  for (int64_t At = std::max<int64_t>(Start, 0);
       At < std::min(Start + Count, To); ++At) {
    double Centre = (static_cast<double>(At) + 0.5) * Scale;
    Taps &Own = All[At - Start];
    Own.First = std::max<int64_t>(std::llround(Centre - Reach), 0);
    int64_t End = std::min<int64_t>(std::llround(Centre + Reach), From);
    auto Tent = [&](int64_t Pixel) {
      return std::max(
          0.0, 1 - std::abs(static_cast<double>(Pixel) + 0.5 - Centre) / Reach);
    };
    double Total = 0;
    for (int64_t Pixel = Own.First; Pixel < End; ++Pixel)
      Total += Tent(Pixel);
    Own.Weights.reserve(End - Own.First);
    for (int64_t Pixel = Own.First; Pixel < End; ++Pixel)
      Own.Weights.push_back(
          std::lround(Tent(Pixel) / Total * (1 << WeightBits)));
  }
  return All;
}

template <int Channels>
static void resampleRow(const uint8_t *From, std::span<const Taps> Across,
                        uint8_t *To) {
  for (const Taps &Own : Across) {
    std::array<int32_t, Channels> Sums;
    Sums.fill(Half);
    const uint8_t *Next = From + Own.First * Channels;
    for (int32_t Weight : Own.Weights)
      for (int32_t &Sum : Sums)
        Sum += *Next++ * Weight;
    for (int32_t Sum : Sums)
      *To++ = toByte(Sum);
  }
}

std::vector<uint8_t> resample(const Picture &From, const Frame &View) {
  bool IsWider = From.Width * View.Height > From.Height * View.Width;
  int64_t Height =
      IsWider ? View.Height : From.Height * View.Width / From.Width;
  int64_t Width = IsWider ? From.Width * View.Height / From.Height : View.Width;
  std::vector<Taps> Down =
      makeTaps(From.Height, Height, View.Height, View.Down);
  std::vector<Taps> Across =
      makeTaps(From.Width, Width, View.Width, View.Right);
  if (View.Mirrored)
    std::ranges::reverse(Across);

  int64_t Top = From.Height;
  int64_t Bottom = 0;
  for (const Taps &Own : Down)
    if (!Own.Weights.empty()) {
      Top = std::min(Top, Own.First);
      Bottom = std::max(Bottom, Own.First + std::ssize(Own.Weights));
    }
  int64_t Stride = View.Width * From.Channels;
  std::vector<uint8_t> Narrow(std::max<int64_t>(Bottom - Top, 0) * Stride);
  auto *ResampleRow = From.Channels == 1   ? resampleRow<1>
                      : From.Channels == 3 ? resampleRow<3>
                                           : resampleRow<4>;
  for (int64_t Y = Top; Y < Bottom; ++Y)
    ResampleRow(From.row(Y), Across, &Narrow[(Y - Top) * Stride]);

  std::vector<uint8_t> Result(View.Height * Stride);
  std::vector<int32_t> Sums(Stride);
  for (int64_t Y = 0; Y < View.Height; ++Y) {
    std::ranges::fill(Sums, Half);
    int64_t Row = Down[Y].First - Top;
    for (int32_t Weight : Down[Y].Weights) {
      const uint8_t *Next = &Narrow[Row++ * Stride];
      for (int32_t &Sum : Sums)
        Sum += *Next++ * Weight;
    }
    std::ranges::transform(Sums, &Result[Y * Stride], toByte);
  }
  return Result;
}

} // namespace ingot::runtime
