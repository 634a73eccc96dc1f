#include "runtime/io/formats/Array.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace ingot::runtime {

// A shard of llm.c starts with 256 words: a magic number, a version, the number
// of tokens, and zeros.
static constexpr uint32_t Gpt2Magic = 20240520;
static constexpr uint32_t Llama3Magic = 20240801;
static constexpr size_t ShardHeaderBytes = 256 * sizeof(uint32_t);

static uint32_t wordAt(std::string_view Text, size_t Index) {
  auto Bytes = std::as_bytes(std::span(Text));
  return Bytes.size() < (Index + 1) * sizeof(uint32_t)
             ? 0
             : loadUnaligned<uint32_t>(&Bytes[Index * sizeof(uint32_t)]);
}

bool isRawTokens(std::string_view Start) {
  return !Start.starts_with(NpyMagic) && wordAt(Start, 0) != Gpt2Magic &&
         wordAt(Start, 0) != Llama3Magic;
}

static Array parseShard(const DataFile &File) {
  std::string_view Text = asText(File.Content.Bytes);
  if (!File.IsHead && Text.size() < ShardHeaderBytes)
    throw Error("'{}' is truncated: it ends inside its header", File.Path);
  bool IsWide = wordAt(Text, 0) == Llama3Magic;
  uint32_t Version = IsWide ? 7 : 1;
  if (wordAt(Text, 1) != Version)
    throw Error("'{}' is an llm.c shard of version {}; only version {} can be "
                "read",
                File.Path, wordAt(Text, 1), Version);
  Array Result;
  Result.Type = IsWide ? DataType::U32 : DataType::U16;
  Result.Shape = {wordAt(Text, 2)};
  Result.attach(File, std::min(ShardHeaderBytes, Text.size()));
  return Result;
}

/// Any bytes are raw tokens, so only its start can show that a file is not.
static void checkPlausible(const DataFile &File) {
  constexpr size_t Evidence = 256;
  std::string_view Start = asText(File.Content.Bytes).substr(0, 2 * Evidence);
  if (Start.starts_with("PK\3\4"))
    throw Error("'{}' is a ZIP, NPZ or PyTorch archive; save the ids with "
                "numpy.save",
                File.Path);
  if (Start.size() < Evidence)
    return;
  if (std::ranges::none_of(Start,
                           [](uint8_t Byte) {
                             return Byte < ' ' && Byte != '\n' &&
                                    Byte != '\r' && Byte != '\t';
                           }) &&
      std::ranges::count_if(Start, [](uint8_t Byte) { return Byte < 0x80; }) >
          std::ssize(Start) * 9 / 10)
    throw Error("'{}' looks like text, not token ids; read it with chars(), or "
                "save the ids with numpy.save",
                File.Path);
  uint32_t Bits = 0;
  for (size_t Word = 0; Word < Start.size() / sizeof(uint32_t); ++Word)
    Bits |= wordAt(Start, Word);
  // Vocabularies stay below 2^18 ids.
  if (Bits >= 1 << 4 && Bits < 1 << 18)
    throw Error("'{}' looks like ids of 32 or 64 bits, but a file with no "
                "header is read as uint16; save the ids with numpy.save",
                File.Path);
}

Array parseTokens(const DataFile &File) {
  std::string_view Text = asText(File.Content.Bytes);
  if (Text.starts_with(NpyMagic)) {
    Array Result = parseNpy(File);
    if (Result.Shape.size() != 1 || isFloat(Result.Type))
      throw Error("'{}' holds {}{}, but tokens() needs one axis of integers; "
                  "read rows of ids with npy()",
                  File.Path, nameOf(Result.Type), formatShape(Result.Shape));
    return Result;
  }
  if (!isRawTokens(Text))
    return parseShard(File);
  checkPlausible(File);
  if (!File.IsHead && Text.size() % 2 != 0)
    throw Error("'{}' is truncated, or is not raw uint16: it has an odd number "
                "of bytes, {}",
                File.Path, Text.size());
  Array Result;
  Result.Type = DataType::U16;
  Result.Shape = {std::ssize(Text) / 2};
  Result.attach(File, 0);
  return Result;
}

} // namespace ingot::runtime
