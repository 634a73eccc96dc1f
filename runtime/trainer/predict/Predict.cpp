/// \file
/// `predict`: streams rows from the inputs' files to the result's.

#include "runtime/engine/core/Program.h"
#include "runtime/io/data/Readers.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/predict/Predictor.h"
#include "runtime/trainer/predict/Results.h"

#include <algorithm>

namespace fs = std::filesystem;

namespace ingot::runtime {

/// By input.
using Paths = std::map<std::string, std::string>;

static std::vector<std::string> inputNames(const abi::Program &Program) {
  std::vector<std::string> Names;
  for (const abi::Tensor &Tensor : Program.tensors())
    if (Tensor.role() == abi::ROLE_INPUT)
      Names.push_back(Tensor.name());
  return Names;
}

static Paths findPaths(const abi::Program &Program, const abi::Output &Output,
                       std::span<const std::string> Flags) {
  std::vector<std::string> Names = inputNames(Program);
  Paths Given;
  for (const std::string &Flag : Flags) {
    // A '=' after a '/' is part of a path.
    size_t End = Flag.find_first_of("=/");
    bool IsNamed = End != std::string::npos && Flag[End] == '=';
    std::string Name = IsNamed ? Flag.substr(0, End) : "";
    if (IsNamed && std::ranges::count(Names, Name) == 0)
      throw UsageError("the model has no input '{}'{}", Name,
                       suggest(Name, Names));
    if (!Given.try_emplace(Name, Flag.substr(IsNamed ? End + 1 : 0)).second)
      throw UsageError("--input gives two files for {}",
                       IsNamed ? "'" + Name + "'" : "the unnamed inputs");
  }

  // An output of random numbers alone takes only its length from an input.
  if (Output.inputs().empty()) {
    if (Given.size() != 1 || Given.contains(""))
      throw UsageError("output '{}' depends on no input; give one --input "
                       "NAME=FILE, for the number of rows",
                       Output.name());
    return Given;
  }
  Paths Needed;
  for (const std::string &Name : Output.inputs()) {
    auto File = Given.find(Given.contains(Name) ? Name : "");
    if (File == Given.end())
      throw UsageError("output '{0}' depends on the input '{1}'; give it with "
                       "--input {1}=FILE",
                       Output.name(), Name);
    Needed[Name] = File->second;
  }
  for (const auto &[Name, Path] : Given)
    if (!Name.empty() && !Needed.contains(Name))
      note(fmt::format(
          "output '{}' does not depend on the input '{}', which is not read",
          Output.name(), Name));
  return Needed;
}

static std::vector<Column> openInputs(Readers &Source, const Paths &Files) {
  std::vector<Column> Columns = Source.readInputs(Files);
  for (const Column &First = Columns.front(); const Column &Next : Columns)
    if (Next.length() != First.length())
      throw Error("input '{}' has {} rows in '{}', but input '{}' has {} in "
                  "'{}'",
                  First.input().name(), First.length(), First.path(),
                  Next.input().name(), Next.length(), Next.path());
  return Columns;
}

static Results::RowNames findRowNames(const std::vector<Column> &Columns) {
  for (const Column &Source : Columns)
    if (Source.length() != 0 && !Source.nameOf(0).empty())
      return [&Source](uint64_t Row) { return Source.nameOf(Row); };
  return nullptr;
}

namespace {

/// A row with a missing value never reaches the model, where it could affect
/// another.
class Stream {
public:
  Stream(Predictor &Model, const abi::Output &Output,
         const std::vector<Column> &Columns, Decoder &Code, Results &Out)
      : Model(Model), Output(Output), Columns(Columns), Code(Code), Out(Out),
        Total(Columns.front().length()),
        RowBytes(logicalBytes(sampleOf(Output))) {}

  /// Gives how many rows had a missing value.
  uint64_t run();

private:
  void lookAhead();
  std::vector<uint64_t> stage();
  void finish();
  void write();
  void writeBlanksUntil(uint64_t Row);

  Predictor &Model;
  const abi::Output &Output;
  const std::vector<Column> &Columns;
  Decoder &Code;
  Results &Out;
  uint64_t Total;
  uint64_t RowBytes;
  uint64_t Seen = 0;
  uint64_t Predicted = 0;
  uint64_t Written = 0;
  /// Rows that are seen and not yet predicted.
  std::vector<uint64_t> Ready;
  /// Those that the model has, and those whose results are in the buffer.
  std::vector<uint64_t> Running, Finished;
  std::vector<std::byte> Buffer;
};

} // namespace

void Stream::lookAhead() {
  for (; Seen < Total && Ready.size() < Model.mostRows(); ++Seen)
    if (std::ranges::none_of(Columns, [&](const Column &Source) {
          return Source.isBlank(Seen);
        }))
      Ready.push_back(Seen);
}

void Stream::writeBlanksUntil(uint64_t Row) {
  while (Written < Row)
    Out.add(Written++, {});
}

/// Gives the rows that it has taken.
std::vector<uint64_t> Stream::stage() {
  uint64_t Filled = Model.rowsFor(Ready.size());
  uint64_t Real = std::min<uint64_t>(Filled, Ready.size());
  if (Real < Filled && Output.mixes())
    throw Error("the rows of output '{}' affect one another, and the model "
                "takes no fewer than {} at once, so the last {} cannot be "
                "predicted; add or remove rows",
                Output.name(), Filled, Real);
  std::byte *Inputs = Model.stage(Ready.size(), Predicted);
  for (const Column &Source : Columns)
    for (uint64_t Row = 0; Row < Filled; ++Row)
      Source.read(Ready[std::min(Row, Real - 1)],
                  Inputs + Source.input().slice().offset() +
                      Row * Source.sampleBytes());
  Predicted += Real;
  auto End = Ready.begin() + static_cast<ptrdiff_t>(Real);
  std::vector<uint64_t> Taken(Ready.begin(), End);
  Ready.erase(Ready.begin(), End);
  return Taken;
}

void Stream::finish() {
  if (Running.empty())
    return;
  Model.finish([&](std::string_view Input, uint64_t Row) {
    return findColumn(Columns, Input).describe(Running.at(Row));
  });
  Finished = std::exchange(Running, {});
  Buffer.resize(Finished.size() * RowBytes);
  Model.read(0, Buffer);
}

void Stream::write() {
  std::span<const std::byte> Rest = Buffer;
  for (uint64_t Row : std::exchange(Finished, {})) {
    writeBlanksUntil(Row);
    Out.add(Written++, Code.decode(Rest.first(RowBytes)));
    Rest = Rest.subspan(RowBytes);
  }
}

// Where the device runs ahead of the host, the host reads the next batch and
// writes the last one's results meanwhile.
uint64_t Stream::run() {
  for (lookAhead(); !Ready.empty(); lookAhead()) {
    if (!Model.hasRoom())
      finish();
    std::vector<uint64_t> Next = stage();
    finish();
    Model.submit();
    Running = std::move(Next);
    write();
  }
  finish();
  write();
  writeBlanksUntil(Total);
  return Total - Predicted;
}

void predict(const TrainedModel &Model, const PredictSettings &Settings) {
  const abi::Output &Output = chooseOutput(Model.Program, Settings.Output);
  Paths Files = findPaths(Model.Program, Output, Settings.Inputs);
  Results::checkPath(Settings.Path);
  for (const auto &[Name, Path] : Files)
    if (std::error_code Failure; fs::equivalent(Path, Settings.Path, Failure))
      throw UsageError("-o would replace '{}', the file of the input '{}'",
                       Path, Name);

  Predictor Engine(Model, Output);
  Readers Source(Engine.program(), Engine.options(), Engine.notes());
  std::vector<Column> Columns = openInputs(Source, Files);
  Decoder Code(Output, Engine.notes());
  uint64_t Rows = Columns.front().length();
  std::unique_ptr<Results> Out =
      Results::open(Settings.Path, Code, Rows, findRowNames(Columns));
  Engine.load(Rows);
  uint64_t Blanks = Stream(Engine, Output, Columns, Code, *Out).run();
  Out->commit();
  note(fmt::format("wrote {} row{} of '{}' to '{}'{}", Rows,
                   Rows == 1 ? "" : "s", Output.name(), Settings.Path,
                   Blanks == 0 ? ""
                               : fmt::format("; {} had a missing value, and "
                                             "so no result",
                                             Blanks)));
}

} // namespace ingot::runtime
