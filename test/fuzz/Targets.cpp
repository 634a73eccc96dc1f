/// \file
/// The libFuzzer targets. INGOT_FUZZ_TARGET chooses one. Any input may be
/// refused, but only with the error that a user would see.

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Parser.h"
#include "runtime/io/data/ArraySamples.h"
#include "runtime/io/data/Exposure.h"
#include "runtime/io/formats/Chars.h"
#include "runtime/io/formats/Compression.h"
#include "runtime/io/images/Picture.h"
#include "runtime/io/tables/Table.h"
#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/Checkpoint.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>

namespace ingot::runtime {

static void require(bool Holds) {
  if (!Holds)
    std::abort();
}

static void readArray(const Array &Whole) {
  // No input has an empty shape.
  if (std::ranges::min(Whole.Shape) < 1)
    return;
  ArraySamples Rows(
      Whole, {"x", DataType::I32, {Whole.Shape.begin() + 1, Whole.Shape.end()}},
      "");
  Rows.check();
  std::vector<std::byte> Sample(*arrayBytes(DataType::I32, Whole.Shape) /
                                Whole.Shape.front());
  Rows.read(0, Sample.data());
  Rows.read(Whole.Shape.front() - 1, Sample.data());
}

template <Array (*Parse)(const DataFile &)>
static void fuzzArray(const DataFile &File) {
  Parse({File.Path, File.Content, /*IsHead=*/true});
  readArray(Parse(File));
}

static Array parseWideTokens(const DataFile &File) {
  return parseTokens(File, {DataType::U16, File.Content.Bytes.size() % 7});
}

static void fuzzPacked(const DataFile &File) {
  std::string_view Start = asText(File.Content.Bytes);
  Sink Nowhere([](std::span<const std::byte>) {});
  if (isZip(Start))
    unzip(File.Content, File.Path, Start.size() % 2 == 0 ? "" : "x", Nowhere);
  if (!isCompressed(Start))
    return;
  decompressHead(Start);
  decompress(File.Content, File.Path, Nowhere);
}

static void fuzzChars(const DataFile &File) {
  Array Ids = encodeChars(File, learnVocabulary(File));
  require(Ids.Shape.front() <= std::ssize(File.Content.Bytes));
}

/// The file's size chooses the readers' arguments.
template <auto Open>
static void fuzzTable(const DataFile &File) {
  using enum Field::Missing;
  size_t Size = File.Content.Bytes.size();
  TableRequest Request = {
      {{"a", Field::Use::Number, Keep, DataType::F32, 1 + Size % 5 / 4},
       {"b", Field::Use::Category, Drop, DataType::I32},
       {"c", Field::Use::Number, Refuse, DataType::U8},
       {"b", Field::Use::Group, Keep, DataType::I64}},
      {},
      Size % 2 == 0};
  if (Size % 3 == 0) {
    Request.Layout.set_skip(1);
    Request.Layout.set_footer(1);
  }
  for (const char *Name : {"a", "b", "c"})
    if (Size % 7 == 0)
      Request.Layout.add_header(Name);
  Table Cells(File.Path, convertInMemory([&](Sink &To) {
                writeTable(*Open(File, Request.selection()), Request, To);
              }),
              Request);
  for (uint64_t Row = 0; Row < Cells.Rows; ++Row)
    require((Cells.tagOf(Row) & BlankRow) != 0 ||
            (loadUnaligned<float>(Cells.at(Row, 1)) <
                 static_cast<float>(Cells.Names[1].size()) &&
             loadUnaligned<float>(Cells.at(Row, 2)) <= UINT8_MAX));
  for (Habit Which : {DecimalMark, DateOrder})
    settle(Cells.Found, Which, std::nullopt, std::nullopt);
}

static void fuzzPicture(const DataFile &File) {
  size_t Size = File.Content.Bytes.size();
  int Channels = std::array{1, 3, 4}.at(Size % 3);
  Frame View = {5,
                7,
                static_cast<int64_t>(Size % 9) - 4,
                2,
                Size % 2 == 0,
                Size % 5 == 0};
  Picture Seen = resample(
      decodePicture({asText(File.Content.Bytes), File.Path, Size % 7 < 3},
                    Channels),
      View);
  require(Seen.Height == View.Height && Seen.Width == View.Width &&
          Seen.Channels == Channels);
}

static void fuzzSafetensors(const DataFile &File) {
  for (const auto &[Name, Tensor] :
       parseSafetensors(File.Content, File.Path).Tensors)
    if (Tensor.Type)
      allFinite(*Tensor.Type, Tensor.Runs.front().Bytes);
}

/// Adds the checksum, which no mutation would get past.
static void fuzzCheckpoint(const DataFile &Content) {
  static const std::string Path =
      fmt::format("/proc/self/fd/{}", ::memfd_create("checkpoint", 0));
  File Out(Path, O_WRONLY | O_TRUNC);
  uint64_t Sum = hashOf(Content.Content);
  Out.write(Content.Content.Bytes);
  Out.write(std::as_bytes(std::span(&Sum, 1)));
  Checkpoint Stored = openCheckpoint(Path);
  for (const Exposure &Set : findExposures(Stored.Content.Notes)) {
    SampleTrace::Search Look(Set.Seen);
    Look.add({});
    require(Look.shareFound() <= 1);
  }
  matchCheckpoint(abi::Program(), Stored);
}

static void fuzzModel(const DataFile &File) {
  frontend::SourceFile Text(File.Path, asText(File.Content.Bytes), false);
  frontend::ast::Arena Nodes;
  try {
    frontend::parseFile(Nodes, Text);
  } catch (const frontend::ModelError &Failure) {
    frontend::Reporter(llvm::nulls()).report(Failure);
  }
}

static auto chooseTarget() {
  const std::map<std::string, void (*)(const DataFile &)> Targets = {
      {"chars", fuzzChars},
      {"checkpoint", fuzzCheckpoint},
      {"csv", fuzzTable<openCsv>},
      {"idx", fuzzArray<parseIdx>},
      {"json", fuzzTable<openJson>},
      {"model", fuzzModel},
      {"npy", fuzzArray<parseNpy>},
      {"packed", fuzzPacked},
      {"pictures", fuzzPicture},
      {"safetensors", fuzzSafetensors},
      {"tokens", fuzzArray<parseWideTokens>}};
  const char *Name = std::getenv("INGOT_FUZZ_TARGET");
  if (!Name || !Targets.contains(Name)) {
    reportError("INGOT_FUZZ_TARGET names no target; see tools/fuzz");
    std::exit(2);
  }
  return Targets.at(Name);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  static const auto Target = chooseTarget();
  try {
    Target(checkDataFile("input", {std::as_bytes(std::span(Data, Size)), {}}));
  } catch (const Error &Refusal) {
    require(*Refusal.what() != '\0');
  }
  return 0;
}

} // namespace ingot::runtime
