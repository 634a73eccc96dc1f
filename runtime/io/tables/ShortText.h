/// \file
/// Reads a cell of up to 16 bytes at once, with no branch for each character.

#ifndef INGOT_RUNTIME_IO_TABLES_SHORTTEXT_H
#define INGOT_RUNTIME_IO_TABLES_SHORTTEXT_H

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace ingot::runtime {

class ShortText {
public:
  static constexpr size_t Most = 16;

  /// Whether \p Text is short, and lies in \p Whole behind enough other bytes.
  static bool suits(std::string_view Text, std::string_view Whole) {
    auto End = reinterpret_cast<uintptr_t>(std::to_address(Text.end())) -
               reinterpret_cast<uintptr_t>(std::to_address(Whole.begin()));
    return Text.size() - 1 < Most && End > Most && End <= Whole.size();
  }

  explicit ShortText(std::string_view Text) : Text(Text) {}

  /// Equal for equal texts, which have no zero byte.
  std::array<uint64_t, 2> words() const {
    return std::bit_cast<std::array<uint64_t, 2>>(load(0) & last(Text.size()));
  }

  struct Decimal {
    double Value;
    /// The digits after the mark, or -1 if there is none.
    int Places;
  };

  /// If it is only a minus sign, digits and one \p Mark. With up to 15 digits,
  /// one division rounds correctly.
  std::optional<Decimal> asDecimal(char Mark) const {
    static constexpr std::array<double, Most> Powers = {
        1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
        1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    bool IsNegative = Text.front() == '-';
    size_t Digits = Text.size() - IsNegative;
    Bytes Own = load(0);
    uint16_t Marks =
        flagsOf((Own == static_cast<uint8_t>(Mark)) & last(Digits));
    // What precedes the mark moves up into its place.
    size_t After = Marks == 0 ? Most : Most - 1 - std::countr_zero(Marks);
    Digits -= Marks != 0;
    Own =
        (((Own & last(After)) | (load(1) & ~last(After))) - '0') & last(Digits);
    if (flagsOf(Own > 9) != 0 || Digits - 1 >= Most - 1)
      return std::nullopt;
    auto [High, Low] = std::bit_cast<std::array<uint64_t, 2>>(Own);
    int64_t Whole = join(Low);
    if (High != 0) [[unlikely]]
      Whole += join(High) * 100'000'000;
    double Size = static_cast<double>(Whole) / Powers[After % Most];
    return Decimal{std::bit_cast<double>(std::bit_cast<uint64_t>(Size) |
                                         uint64_t{IsNegative} << 63),
                   Marks == 0 ? -1 : static_cast<int>(After)};
  }

private:
  using Bytes = uint8_t __attribute__((ext_vector_type(Most)));
  using Flags = bool __attribute__((ext_vector_type(Most)));

  static Bytes loadFrom(const void *From) {
    Bytes Loaded;
    std::memcpy(&Loaded, From, sizeof(Loaded));
    return Loaded;
  }
  /// The bytes that end \p Back before the text does.
  Bytes load(size_t Back) const {
    return loadFrom(std::to_address(Text.end()) - Most - Back);
  }
  /// All ones in the last \p Count bytes.
  static Bytes last(size_t Count) {
    static constexpr std::array<uint64_t, 4> Step = {0, 0, UINT64_MAX,
                                                     UINT64_MAX};
    return loadFrom(reinterpret_cast<const char *>(Step.data()) + Count);
  }
  static uint16_t flagsOf(auto Mask) {
    return std::bit_cast<uint16_t>(__builtin_convertvector(Mask, Flags));
  }
  /// The number of eight digits, a byte each. Each product joins neighbours.
  static int64_t join(uint64_t Word) {
    Word = (Word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    Word = (Word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return static_cast<int64_t>(Word * (uint64_t{10000} << 32 | 1) >> 32);
  }

  std::string_view Text;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_TABLES_SHORTTEXT_H
