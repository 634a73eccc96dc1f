/// \file
/// The element types that files hold, and conversions between them.

#ifndef INGOT_RUNTIME_SUPPORT_DATATYPE_H
#define INGOT_RUNTIME_SUPPORT_DATATYPE_H

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ingot::runtime {

static_assert(std::endian::native == std::endian::little,
              "safetensors files and checkpoints are written as memory is");

enum class DataType : uint8_t {
  Bool,
  U8,
  U16,
  U32,
  U64,
  I8,
  I16,
  I32,
  I64,
  F16,
  BF16,
  F32,
  F64
};

size_t sizeOf(DataType Type);
bool isFloat(DataType Type);
/// As the language spells it: "f32".
std::string_view nameOf(DataType Type);
std::optional<DataType> dataTypeNamed(std::string_view Name);

/// The size of a dense array; nothing for a negative extent or on overflow.
std::optional<uint64_t> arrayBytes(DataType Type,
                                   std::span<const int64_t> Shape);

/// Converts \p Count elements, which need not be aligned. Floats round to
/// nearest. Returns false if a value was lost; rounding f64 to f32 is no loss,
/// unless it overflows.
bool convert(DataType FromType, const std::byte *From, DataType ToType,
             std::byte *To, size_t Count);

/// Whether convert() succeeds whatever the values are.
bool alwaysConverts(DataType From, DataType To);

bool allFinite(DataType Type, std::span<const std::byte> Bytes);
bool anyNaN(DataType Type, std::span<const std::byte> Bytes);

/// Padding follows the end of a sample whose length varies. It is NaN, or the
/// least integer of its type.
void fillPadding(DataType Type, std::byte *To, size_t Count);
bool isPadding(DataType Type, const std::byte *Element);

std::string formatElement(DataType Type, const std::byte *Element);

template <typename T>
T loadUnaligned(const std::byte *From) {
  T Value;
  std::memcpy(&Value, From, sizeof(T));
  return Value;
}

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_DATATYPE_H
