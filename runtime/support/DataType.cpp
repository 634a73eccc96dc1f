#include "runtime/support/DataType.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

namespace ingot::runtime {
namespace {

/// Each kind can hold the values of those before it, given enough digits.
enum class Kind : uint8_t { Unsigned, Signed, Float };

struct Traits {
  std::string_view Name;
  size_t Size;
  Kind Family;
  int Digits;
};

/// Indexed by DataType.
constexpr std::array<Traits, 13> AllTraits = {{
    {"bool", 1, Kind::Unsigned, 1},
    {"u8", 1, Kind::Unsigned, 8},
    {"u16", 2, Kind::Unsigned, 16},
    {"u32", 4, Kind::Unsigned, 32},
    {"u64", 8, Kind::Unsigned, 64},
    {"i8", 1, Kind::Signed, 7},
    {"i16", 2, Kind::Signed, 15},
    {"i32", 4, Kind::Signed, 31},
    {"i64", 8, Kind::Signed, 63},
    {"f16", 2, Kind::Float, 11},
    {"bf16", 2, Kind::Float, 8},
    {"f32", 4, Kind::Float, 24},
    {"f64", 8, Kind::Float, 53},
}};

/// Any byte but 0 is true, which C++'s own bool does not promise.
struct Bool {
  uint8_t Byte;
};
struct BFloat {
  uint16_t Bits;
};

} // namespace

static const Traits &traits(DataType Type) {
  return AllTraits.at(static_cast<size_t>(Type));
}

/// Calls \p Visit with a value of the C++ type that stores \p Type.
template <typename Visitor>
static auto dispatch(DataType Type, Visitor Visit) {
  // clang-format off
  switch (Type) {
  case DataType::Bool: return Visit(Bool{});
  case DataType::U8:   return Visit(uint8_t{});
  case DataType::U16:  return Visit(uint16_t{});
  case DataType::U32:  return Visit(uint32_t{});
  case DataType::U64:  return Visit(uint64_t{});
  case DataType::I8:   return Visit(int8_t{});
  case DataType::I16:  return Visit(int16_t{});
  case DataType::I32:  return Visit(int32_t{});
  case DataType::I64:  return Visit(int64_t{});
  case DataType::F16:  return Visit(_Float16{});
  case DataType::BF16: return Visit(BFloat{});
  case DataType::F32:  return Visit(float{});
  case DataType::F64:  break;
  }
  // clang-format on
  return Visit(double{});
}

/// The stored value in a type that C++ can compute with.
template <typename T>
static auto widen(T Value) {
  if constexpr (std::is_same_v<T, Bool>)
    return static_cast<uint8_t>(Value.Byte != 0);
  else if constexpr (std::is_same_v<T, BFloat>)
    return std::bit_cast<float>(uint32_t{Value.Bits} << 16);
  else if constexpr (std::is_same_v<T, _Float16>)
    return static_cast<float>(Value);
  else if constexpr (std::is_same_v<T, int8_t>)
    return static_cast<int16_t>(Value);
  else
    return Value;
}

template <typename To, typename From>
static To roundTo(From Value) {
  if constexpr (std::is_same_v<To, BFloat>) {
    auto Bits = std::bit_cast<uint32_t>(static_cast<float>(Value));
    if (std::isnan(Value))
      return {0x7fc0};
    return {static_cast<uint16_t>((Bits + 0x7fff + ((Bits >> 16) & 1)) >> 16)};
  } else {
    return static_cast<To>(Value);
  }
}

template <typename From, typename To>
static bool toInteger(From Value, To &Out) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_integral_v<From>) {
    Out = static_cast<To>(Value);
    return std::in_range<To>(Value);
  } else {
    bool InRange = Value >= static_cast<double>(Limits::min()) &&
                   Value < static_cast<double>(Limits::max()) + 1;
    Out = InRange ? static_cast<To>(Value) : 0;
    return InRange && static_cast<From>(Out) == Value;
  }
}

template <typename From, typename To>
static bool toFloat(From Value, To &Out) {
  Out = roundTo<To>(Value);
  if constexpr (std::is_integral_v<From> && sizeof(From) == sizeof(int64_t)) {
    From Back{};
    return toInteger(widen(Out), Back) && Back == Value;
  } else if constexpr (std::is_same_v<From, double> &&
                       std::is_same_v<To, float>) {
    return std::isfinite(Out) || !std::isfinite(Value);
  } else {
    return static_cast<double>(widen(Out)) == static_cast<double>(Value) ||
           std::isnan(Value);
  }
}

template <typename From, typename To>
static bool convertOne(From Value, To &Out) {
  if constexpr (std::is_same_v<To, Bool>)
    return toInteger(Value, Out.Byte) && Out.Byte <= 1;
  else if constexpr (std::is_integral_v<To>)
    return toInteger(Value, Out);
  else
    return toFloat(Value, Out);
}

template <typename FromT, typename ToT>
static bool convertAll(const std::byte *From, std::byte *To, size_t Count) {
  unsigned Lost = 0;
  for (size_t I = 0; I < Count; ++I) {
    ToT Out{};
    auto Value = widen(loadUnaligned<FromT>(From + I * sizeof(FromT)));
    Lost |= convertOne(Value, Out) ? 0 : 1;
    std::memcpy(To + I * sizeof(ToT), &Out, sizeof(ToT));
  }
  return Lost == 0;
}

size_t sizeOf(DataType Type) { return traits(Type).Size; }
bool isFloat(DataType Type) { return traits(Type).Family == Kind::Float; }
std::string_view nameOf(DataType Type) { return traits(Type).Name; }

std::optional<DataType> dataTypeNamed(std::string_view Name) {
  for (size_t I = 0; I < AllTraits.size(); ++I)
    if (AllTraits.at(I).Name == Name)
      return static_cast<DataType>(I);
  return std::nullopt;
}

std::optional<uint64_t> arrayBytes(DataType Type,
                                   std::span<const int64_t> Shape) {
  uint64_t Bytes = sizeOf(Type);
  for (int64_t Extent : Shape)
    if (Extent < 0 || __builtin_mul_overflow(Bytes, Extent, &Bytes))
      return std::nullopt;
  return Bytes;
}

bool convert(DataType FromType, const std::byte *From, DataType ToType,
             std::byte *To, size_t Count) {
  if (FromType == ToType && FromType != DataType::Bool && Count != 0) {
    std::memcpy(To, From, Count * sizeOf(FromType));
    return true;
  }
  return dispatch(FromType, [&]<typename FromT>(FromT) {
    return dispatch(ToType, [&]<typename ToT>(ToT) {
      return convertAll<FromT, ToT>(From, To, Count);
    });
  });
}

bool alwaysConverts(DataType From, DataType To) {
  if (isFloat(From))
    return From == To || (isFloat(To) && sizeOf(To) > sizeOf(From));
  return traits(To).Family >= traits(From).Family &&
         traits(To).Digits >= traits(From).Digits;
}

bool allFinite(DataType Type, std::span<const std::byte> Bytes) {
  return dispatch(Type, [&]<typename T>(T) {
    unsigned Bad = 0;
    for (size_t At = 0; At < Bytes.size(); At += sizeof(T))
      Bad |= std::isfinite(widen(loadUnaligned<T>(&Bytes[At]))) ? 0 : 1;
    return Bad == 0;
  });
}

bool anyNaN(DataType Type, std::span<const std::byte> Bytes) {
  return dispatch(Type, [&]<typename T>(T) {
    for (size_t At = 0; At < Bytes.size(); At += sizeof(T))
      if (std::isnan(widen(loadUnaligned<T>(&Bytes[At]))))
        return true;
    return false;
  });
}

template <typename T>
static T paddingOf() {
  if constexpr (std::is_integral_v<T>)
    return std::numeric_limits<T>::min();
  else if constexpr (std::is_same_v<T, Bool>)
    return {};
  else
    return roundTo<T>(NAN);
}

void fillPadding(DataType Type, std::byte *To, size_t Count) {
  dispatch(Type, [&]<typename T>(T) {
    T Padding = paddingOf<T>();
    for (size_t I = 0; I < Count; ++I)
      std::memcpy(To + I * sizeof(T), &Padding, sizeof(T));
  });
}

bool isPadding(DataType Type, const std::byte *Element) {
  return dispatch(Type, [&]<typename T>(T) {
    auto Value = widen(loadUnaligned<T>(Element));
    return std::isnan(Value) || Value == widen(paddingOf<T>());
  });
}

std::string formatElement(DataType Type, const std::byte *Element) {
  return dispatch(Type, [&]<typename T>(T) {
    return fmt::format("{}", widen(loadUnaligned<T>(Element)));
  });
}

} // namespace ingot::runtime
