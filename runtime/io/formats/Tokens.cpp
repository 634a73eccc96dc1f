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

static Array parseShard(const DataFile &File) {
  std::string_view Text = asText(File.Content.Bytes);
  if (Text.size() < 3 * sizeof(uint32_t))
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
  Result.attach(File, ShardHeaderBytes);
  return Result;
}

/// A model for a vocabulary of 16 bits may be pointed at any file. Only the
/// file's start can show that it holds something else.
static void checkPlausible(const DataFile &File, uint64_t Offset) {
  constexpr size_t Evidence = 256;
  std::string_view Start = asText(File.Content.Bytes);
  Start = Start.substr(std::min(Offset, Start.size()), 2 * Evidence);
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
    throw Error("'{}' looks like ids of 32 or 64 bits, but `dtype` says "
                "uint16; correct it, or save the ids with numpy.save",
                File.Path);
}

Array parseTokens(const DataFile &File, const RawIds &Raw) {
  std::string_view Text = asText(File.Content.Bytes);
  if (Text.starts_with(NpyMagic)) {
    Array Result = parseNpy(File);
    if (Result.Shape.size() != 1 || isFloat(Result.Type))
      throw Error("'{}' holds {}{}, but tokens() needs one axis of integers; "
                  "read rows of ids with npy()",
                  File.Path, nameOf(Result.Type), formatShape(Result.Shape));
    return Result;
  }
  if (wordAt(Text, 0) == Gpt2Magic || wordAt(Text, 0) == Llama3Magic)
    return parseShard(File);
  if (!Raw.Type)
    throw Error(
        "'{}' has no header to give the type of its ids\n  state it, as "
        "in tokens(path, dtype = \"uint16\") for nanoGPT's files, with "
        "`offset` for any bytes before the first id; text is read by "
        "chars()",
        File.Path);
  if (!File.size())
    throw Error("the length of '{}' is unknown", File.Path);
  if (Raw.Type == DataType::U16)
    checkPlausible(File, Raw.Offset);
  uint64_t Bytes = *File.size() - std::min(Raw.Offset, *File.size());
  if (Bytes % sizeOf(*Raw.Type) != 0)
    throw Error("'{}' is truncated, or `dtype` or `offset` is wrong: its {} "
                "bytes of ids are no whole number of {}",
                File.Path, Bytes, nameOf(*Raw.Type));
  Array Result;
  Result.Type = *Raw.Type;
  Result.Shape = {static_cast<int64_t>(Bytes / sizeOf(*Raw.Type))};
  Result.attach(File, Raw.Offset);
  return Result;
}

} // namespace ingot::runtime
