#include "runtime/io/formats/Array.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace ingot::runtime {

static std::optional<DataType> idxType(char Code) {
  switch (Code) {
  case 0x08:
    return DataType::U8;
  case 0x09:
    return DataType::I8;
  case 0x0b:
    return DataType::I16;
  case 0x0c:
    return DataType::I32;
  case 0x0d:
    return DataType::F32;
  case 0x0e:
    return DataType::F64;
  default:
    return std::nullopt;
  }
}

bool isIdx(std::string_view Start) {
  return Start.size() >= 4 && Start[0] == 0 && Start[1] == 0 &&
         idxType(Start[2]) && Start[3] != 0;
}

// Four bytes (0, 0, type, rank), then four for each extent; all big-endian.
Array parseIdx(const DataFile &File) {
  constexpr size_t Word = sizeof(uint32_t);
  std::span<const std::byte> Bytes = File.Content.Bytes;
  std::string_view Text = asText(Bytes);
  auto Require = [&](size_t Size) {
    if (Bytes.size() < Size)
      throw Error("'{}' is truncated: it ends inside its header", File.Path);
  };

  Require(Word);
  std::optional<DataType> Type = idxType(Text[2]);
  if (Text[0] != 0 || Text[1] != 0 || !Type)
    throw Error("'{}' is not an IDX file{}", File.Path,
                Text.starts_with(NpyMagic) ? "; read it with npy()" : "");
  size_t HeaderBytes = Word * (1 + std::to_integer<size_t>(Bytes[3]));
  Require(HeaderBytes);

  Array Result;
  Result.Type = *Type;
  Result.BigEndian = true;
  for (size_t At = Word; At < HeaderBytes; At += Word)
    Result.Shape.push_back(
        __builtin_bswap32(loadUnaligned<uint32_t>(&Bytes[At])));
  Result.attach(File, HeaderBytes);
  return Result;
}

} // namespace ingot::runtime
