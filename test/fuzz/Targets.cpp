/// \file
/// The libFuzzer targets. INGOT_FUZZ_TARGET chooses one. Any input may be
/// refused, but only with the error that a user would see.

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Parser.h"
#include "runtime/io/data/ArraySamples.h"
#include "runtime/io/formats/Chars.h"
#include "runtime/io/formats/CsvText.h"
#include "runtime/io/formats/Picture.h"
#include "runtime/io/formats/Table.h"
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
  abi::Tensor Input;
  Input.set_type(abi::I32);
  for (int64_t Extent : Whole.Shape) {
    if (Extent < 1) // No input has such a shape.
      return;
    Input.add_shape(Extent);
  }
  ArraySamples Rows(Whole, Input, "", 0);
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

static void fuzzGzip(const DataFile &File) {
  gunzipHead(asText(File.Content.Bytes));
  convertInMemory([&](Sink &To) { gunzip(File.Content, File.Path, To); });
}

static void fuzzChars(const DataFile &File) {
  Array Ids = encodeChars(File, learnVocabulary(File));
  require(Ids.Shape.front() <= std::ssize(File.Content.Bytes));
}

static void fuzzCsv(const DataFile &File) {
  DataFile Text = File;
  if (const char *Encoding = findEncoding(File))
    Text = checkDataFile(File.Path, convertInMemory([&](Sink &To) {
                           transcode(File, Encoding, To);
                         }));
  TableRequest Request = {{{"a", false, Field::Missing::Keep, DataType::F32},
                           {"b", true, Field::Missing::Drop, DataType::I32},
                           {"c", false, Field::Missing::Refuse, DataType::U8}}};
  Table Cells(File.Path,
              convertInMemory([&](Sink &To) { writeTable(Text, Request, To); }),
              Request.Fields.size());
  for (uint64_t Row = 0; Row < Cells.Rows; ++Row)
    require(Cells.value(Row, 1) < static_cast<double>(Cells.Names[1].size()) &&
            Cells.value(Row, 2) <= UINT8_MAX);
}

static void fuzzPicture(const DataFile &File) {
  size_t Size = File.Content.Bytes.size();
  int Channels = std::array{1, 3, 4}.at(Size % 3);
  Frame View = {5, 7, static_cast<int64_t>(Size % 9) - 4, 2, Size % 2 == 0};
  require(std::ssize(resample(
              decodePicture(File.Content.Bytes, File.Path, Channels), View)) ==
          View.Height * View.Width * Channels);
}

static void fuzzSafetensors(const DataFile &File) {
  for (const auto &[Name, Tensor] :
       parseSafetensors(File.Content, File.Path).Tensors)
    if (Tensor.Type)
      allFinite(*Tensor.Type, Tensor.Elements.Bytes);
}

/// Adds the checksum, which no mutation would get past.
static void fuzzCheckpoint(const DataFile &Content) {
  static const std::string Path =
      fmt::format("/proc/self/fd/{}", ::memfd_create("checkpoint", 0));
  File Out(Path, O_WRONLY | O_TRUNC);
  uint64_t Sum = hashOf(Content.Content);
  Out.write(Content.Content.Bytes);
  Out.write(std::as_bytes(std::span(&Sum, 1)));
  matchCheckpoint(abi::Program(), openCheckpoint(Path));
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
      {"csv", fuzzCsv},
      {"gzip", fuzzGzip},
      {"idx", fuzzArray<parseIdx>},
      {"jpeg", fuzzPicture},
      {"model", fuzzModel},
      {"npy", fuzzArray<parseNpy>},
      {"png", fuzzPicture},
      {"safetensors", fuzzSafetensors},
      {"tokens", fuzzArray<parseTokens>}};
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
