#include "runtime/io/images/Picture.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ingot::runtime {

namespace {

/// Fixed point, and rounding after each axis, are what Pillow does with bytes.
template <typename T>
struct Arithmetic {
  using Sum = int32_t;
  static constexpr int Bits = 22;
  static constexpr Sum Start = 1 << (Bits - 1);

  static Sum weigh(double Share) { return std::lround(Share * (1 << Bits)); }
  static uint8_t finish(Sum Total) { return std::min(Total >> Bits, 255); }
};

template <>
struct Arithmetic<float> {
  using Sum = float;
  static constexpr Sum Start = 0;

  static Sum weigh(double Share) { return static_cast<float>(Share); }
  static float finish(Sum Total) { return Total; }
};

/// For each resized pixel along one axis, the pixels that make it; none beyond
/// the edge.
template <typename T>
struct Taps {
  struct Run {
    int64_t First = 0;
    int64_t Count = 0;
    /// Where its weights start.
    size_t Place = 0;
  };

  /// For the \p Count pixels that lie \p Shift from the centre once \p From
  /// pixels have become \p To.
  Taps(int64_t From, int64_t To, int64_t Count, int64_t Shift);

  std::vector<Run> Runs;
  std::vector<typename Arithmetic<T>::Sum> Weights;
};

} // namespace

template <typename T>
Taps<T>::Taps(int64_t From, int64_t To, int64_t Count, int64_t Shift)
    : Runs(Count) {
  double Scale = static_cast<double>(From) / static_cast<double>(To);
  double Reach = std::max(Scale, 1.0);
  int64_t Start = std::llrint(static_cast<double>(To - Count) / 2) + Shift;
  for (int64_t At = std::max<int64_t>(Start, 0);
       At < std::min(Start + Count, To); ++At) {
    double Centre = (static_cast<double>(At) + 0.5) * Scale;
    int64_t First = std::max<int64_t>(std::llround(Centre - Reach), 0);
    int64_t End = std::min<int64_t>(std::llround(Centre + Reach), From);
    Runs[At - Start] = {First, End - First, Weights.size()};
    auto Tent = [&](int64_t Pixel) {
      return std::max(
          0.0, 1 - std::abs(static_cast<double>(Pixel) + 0.5 - Centre) / Reach);
    };
    double Total = 0;
    for (int64_t Pixel = First; Pixel < End; ++Pixel)
      Total += Tent(Pixel);
    for (int64_t Pixel = First; Pixel < End; ++Pixel)
      Weights.push_back(Arithmetic<T>::weigh(Tent(Pixel) / Total));
  }
}

/// A pixel's channels share a vector, whose spare lanes are dropped.
template <typename T, int Channels>
[[gnu::always_inline]] static inline void
resampleRow(const T *From, const Taps<T> &Across, T *To) {
  using Math = Arithmetic<T>;
  constexpr int Lanes = Channels == 1 ? 1 : 4;
  using Values = T __attribute__((ext_vector_type(Lanes)));
  using Sums = typename Math::Sum __attribute__((ext_vector_type(Lanes)));
  const auto *Weights = Across.Weights.data();
  for (auto [First, Count, Place] : Across.Runs) {
    Sums Total = Math::Start;
    for (int64_t I = 0; I < Count; ++I) {
      Values Pixel;
      std::memcpy(&Pixel, From + (First + I) * Channels, sizeof(Pixel));
      Total += __builtin_convertvector(Pixel, Sums) * Weights[Place + I];
    }
    for (int Channel = 0; Channel < Channels; ++Channel)
      *To++ = Math::finish(Total[Channel]);
  }
}

template <typename T>
[[gnu::always_inline]] static inline void
resampleAs(const Picture &From, const Frame &View, Picture &Into) {
  using Math = Arithmetic<T>;
  bool IsWider = From.Width * View.Height > From.Height * View.Width;
  Taps<T> Down(From.Height,
               IsWider || View.Stretched
                   ? View.Height
                   : From.Height * View.Width / From.Width,
               View.Height, View.Down);
  Taps<T> Across(From.Width,
                 !IsWider || View.Stretched
                     ? View.Width
                     : From.Width * View.Height / From.Height,
                 View.Width, View.Right);
  if (View.Mirrored)
    std::ranges::reverse(Across.Runs);

  int64_t Top = From.Height;
  int64_t Bottom = 0;
  for (auto [First, Count, Place] : Down.Runs)
    if (Count != 0) {
      Top = std::min(Top, First);
      Bottom = std::max(Bottom, First + Count);
    }
  int64_t Stride = View.Width * From.Channels;
  std::vector<T> Narrow(std::max<int64_t>(Bottom - Top, 0) * Stride);
  for (int64_t Y = Top; Y < Bottom; ++Y) {
    T *To = &Narrow[(Y - Top) * Stride];
    if (From.Channels == 1)
      resampleRow<T, 1>(From.row<T>(Y), Across, To);
    else if (From.Channels == 3)
      resampleRow<T, 3>(From.row<T>(Y), Across, To);
    else
      resampleRow<T, 4>(From.row<T>(Y), Across, To);
  }

  std::vector<typename Math::Sum> Sums(Stride);
  for (int64_t Y = 0; Y < View.Height; ++Y) {
    auto [First, Count, Place] = Down.Runs[Y];
    std::ranges::fill(Sums, Math::Start);
    for (int64_t I = 0; I < Count; ++I) {
      const T *Next = &Narrow[(First + I - Top) * Stride];
      for (auto Weight = Down.Weights[Place + I]; auto &Sum : Sums)
        Sum += *Next++ * Weight;
    }
    std::ranges::transform(Sums, Into.row<T>(Y), Math::finish);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] static void
resampleWithAvx2(const Picture &From, const Frame &View, Picture &Into) {
  resampleAs<uint8_t>(From, View, Into);
}
#endif

static void resampleBytes(const Picture &From, const Frame &View,
                          Picture &Into) {
#ifdef __x86_64__
  // The oldest x86-64 cannot multiply vectors of 32-bit integers.
  if (__builtin_cpu_supports("avx2"))
    return resampleWithAvx2(From, View, Into);
#endif
  resampleAs<uint8_t>(From, View, Into);
}

Picture resample(const Picture &From, const Frame &View) {
  Picture Result(View.Height, View.Width, From.Channels, "the input",
                 From.IsDeep);
  if (From.IsDeep)
    resampleAs<float>(From, View, Result);
  else
    resampleBytes(From, View, Result);
  return Result;
}

} // namespace ingot::runtime
