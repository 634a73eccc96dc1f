/// \file
/// `generate`: continues a sequence, with one forward pass for each new id.

#include "runtime/engine/core/Program.h"
#include "runtime/io/data/Coding.h"
#include "runtime/io/formats/Array.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/predict/Predictor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace ingot::runtime {

using Ids = std::vector<int64_t>;

/// Empty if \p Output has the form of a language model's.
static std::string findObstacle(const abi::Program &Program,
                                const abi::Output &Output) {
  if (Output.inputs_size() != 1)
    return fmt::format("it depends on {} inputs", Output.inputs_size());
  abi::Tensor Window = getTensor(Program, abi::ROLE_INPUT, Output.inputs(0));
  Window.mutable_shape()->erase(Window.shape().begin());
  if (isFloat(typeOf(Window)) || Window.shape_size() != 1)
    return fmt::format("its input '{}' is {}", Window.name(),
                       describeType(Window));
  abi::Tensor Scores = sampleOf(Output);
  if (!isFloat(typeOf(Scores)) || Scores.shape_size() != 2 ||
      Scores.shape(0) != Window.shape(0) || Scores.shape(1) < 2)
    return fmt::format("it is {}, for the input {}", describeType(Scores),
                       describeType(Window));
  return Output.mixes() ? "its samples affect one another" : "";
}

static const abi::Output &chooseLogits(const abi::Program &Program,
                                       const std::string &Name) {
  if (Name.empty())
    for (const abi::Output &Output : Program.outputs())
      if (findObstacle(Program, Output).empty())
        return Output;
  const abi::Output &Output = Name.empty() && !Program.outputs().empty()
                                  ? Program.outputs(0)
                                  : chooseOutput(Program, Name);
  if (std::string Why = findObstacle(Program, Output); !Why.empty())
    throw Error("generate needs a language model, whose output is logits "
                "[context, vocabulary] from one input of ids [context]\n  "
                "output '{}' is not that: {}",
                Output.name(), Why);
  return Output;
}

static std::vector<std::string> splitCharacters(std::string_view Text) {
  std::vector<std::string> Characters;
  for (char Byte : Text) {
    if (Characters.empty() || (static_cast<uint8_t>(Byte) & 0xc0) != 0x80)
      Characters.emplace_back();
    Characters.back() += Byte;
  }
  return Characters;
}

static Ids encode(std::string_view Prompt,
                  const std::vector<std::string> &Vocabulary) {
  Ids Sequence;
  for (const std::string &Character : splitCharacters(Prompt)) {
    auto Known = std::ranges::find(Vocabulary, Character);
    if (Known == Vocabulary.end())
      throw Error("character {} of the prompt, {:?}, is not in the vocabulary "
                  "that the model was trained with",
                  Sequence.size() + 1, Character);
    Sequence.push_back(Known - Vocabulary.begin());
  }
  return Sequence;
}

static std::vector<Ids> readPrompts(const std::string &Path) {
  Array Source = parseNpy(openDataFile(Path));
  if (isFloat(Source.Type) || Source.Shape.size() > 2 ||
      Source.Elements.Bytes.empty())
    throw Error("'{}' is {}{}, but --ids takes integers: one prompt, or a row "
                "for each",
                Path, nameOf(Source.Type), formatShape(Source.Shape));
  size_t Length = Source.Shape.back();
  size_t Rows = Source.Shape.size() == 1 ? 1 : Source.Shape.front();
  size_t Size = sizeOf(Source.Type);
  std::vector<Ids> Prompts(Rows, Ids(Length));
  std::vector<std::byte> Element(Size);
  for (size_t Row = 0; Row < Rows; ++Row)
    for (size_t I = 0; I < Length; ++I) {
      size_t At = Source.FortranOrder ? I * Rows + Row : Row * Length + I;
      std::copy_n(&Source.Elements.Bytes[At * Size], Size, Element.begin());
      if (Source.BigEndian)
        std::ranges::reverse(Element);
      if (!convert(Source.Type, Element.data(), DataType::I64,
                   reinterpret_cast<std::byte *>(&Prompts[Row][I]), 1))
        throw Error("'{}' has an id that does not fit in i64", Path);
    }
  return Prompts;
}

namespace {

class Generator {
public:
  /// Only the first \p Known ids are ever drawn.
  Generator(Predictor &Model, const abi::Output &Output,
            const GenerateSettings &Settings, uint64_t Seed, size_t Known)
      : Model(Model), Output(Output), Settings(Settings),
        Input(getTensor(Model.program(), abi::ROLE_INPUT, Output.inputs(0))),
        Context(Output.shape(0)), Classes(Output.shape(1)),
        Known(std::min(Known, Classes)), Random(Seed) {}

  /// A short sequence is padded at its end, which only a causal model ignores.
  void checkCausal(int64_t First);
  int64_t drawAfter(std::span<const int64_t> Sequence);

private:
  std::vector<double> score(const Ids &Window, size_t Position);
  int64_t draw(std::vector<double> Scores);

  Predictor &Model;
  const abi::Output &Output;
  const GenerateSettings &Settings;
  const abi::Tensor &Input;
  size_t Context, Classes, Known;
  std::mt19937_64 Random;
  uint64_t Drawn = 0;
};

} // namespace

std::vector<double> Generator::score(const Ids &Window, size_t Position) {
  DataType Type = typeOf(Input);
  std::byte *Staged = Model.stage(1, Drawn) + Input.slice().offset();
  for (size_t I = 0; I < Model.rowsFor(1) * Context; ++I)
    if (!convert(DataType::I64,
                 reinterpret_cast<const std::byte *>(&Window[I % Context]),
                 Type, Staged + I * sizeOf(Type), 1))
      throw Error("the id {} does not fit in {}, the type of input '{}'",
                  Window[I % Context], nameOf(Type), Input.name());
  Model.submit();
  Model.finish([&](std::string_view, uint64_t) {
    return Drawn == 0 ? "the prompt" : "a prompt, or what was drawn after it";
  });

  Type = typeOf(sampleOf(Output));
  std::vector<std::byte> Bytes(Known * sizeOf(Type));
  Model.read(Position * Classes * sizeOf(Type), Bytes);
  std::vector<double> Scores(Known);
  convert(Type, Bytes.data(), DataType::F64,
          reinterpret_cast<std::byte *>(Scores.data()), Known);
  if (std::ranges::any_of(Scores, [](double X) { return std::isnan(X); }) ||
      !std::isfinite(std::ranges::max(Scores)))
    throw Error("output '{}' is not finite, so no id can be drawn from it",
                Output.name());
  return Scores;
}

void Generator::checkCausal(int64_t First) {
  auto ScoreBefore = [&](int64_t Later) {
    Ids Window(Context, Later);
    Window.front() = First;
    return score(Window, 0);
  };
  constexpr double Rounding = 1e-5;
  if (!std::ranges::equal(
          ScoreBefore(0), ScoreBefore(1), [](double A, double B) {
            return A == B ||
                   std::abs(A - B) <= Rounding * std::max(std::abs(A), 1.0);
          }))
    throw Error("generate needs a causal language model, but output '{}' at "
                "one position changes with the ids after it; does an attention "
                "lack 'causal = true'?",
                Output.name());
}

int64_t Generator::draw(std::vector<double> Scores) {
  auto Best = std::ranges::max_element(Scores);
  if (Settings.Temperature == 0)
    return Best - Scores.begin();
  Ids Kept(Scores.size());
  std::iota(Kept.begin(), Kept.end(), 0);
  if (Settings.TopK != 0 && Settings.TopK < Kept.size()) {
    std::ranges::partial_sort(
        Kept, Kept.begin() + static_cast<ptrdiff_t>(Settings.TopK), {},
        [&](int64_t Id) { return std::pair(-Scores[Id], Id); });
    Kept.resize(Settings.TopK);
  }
  std::vector<double> Sums;
  double Sum = 0;
  for (int64_t Id : Kept) {
    Sum += std::exp((Scores[Id] - *Best) / Settings.Temperature);
    Sums.push_back(Sum);
  }
  // The standard fixes the engine's numbers, but not those of a distribution.
  double Point = static_cast<double>(Random() >> 11) * 0x1p-53 * Sum;
  return Kept[std::upper_bound(Sums.begin(), Sums.end() - 1, Point) -
              Sums.begin()];
}

int64_t Generator::drawAfter(std::span<const int64_t> Sequence) {
  Sequence = Sequence.last(std::min(Sequence.size(), Context));
  Ids Window(Sequence.begin(), Sequence.end());
  Window.resize(Context, Sequence.back());
  int64_t Next = draw(score(Window, Sequence.size() - 1));
  ++Drawn;
  return Next;
}

void generate(const TrainedModel &Model, const GenerateSettings &Settings,
              const std::function<void(const std::string &)> &Print) {
  if (Settings.Prompt.has_value() == Settings.Ids.has_value())
    throw UsageError("give either --prompt TEXT or --ids FILE.npy");
  if (Settings.Prompt == "")
    throw UsageError("--prompt needs at least one character");
  const abi::Output &Output = chooseLogits(Model.Program, Settings.Output);
  Predictor Engine(Model, Output);
  std::vector<std::string> Vocabulary = splitCharacters(
      findVocabulary(Engine.notes(), Output.inputs(0)).value_or(""));
  if (Settings.Prompt && Vocabulary.empty())
    throw Error("--prompt needs the vocabulary that chars() saves with the "
                "weights, and there is none for input '{}'; give such weights "
                "with --weights, or token ids with --ids",
                Output.inputs(0));
  std::vector<Ids> Prompts =
      Settings.Prompt ? std::vector<Ids>{encode(*Settings.Prompt, Vocabulary)}
                      : readPrompts(Settings.Ids.value_or(""));

  Engine.load(/*Rows=*/1);
  Generator Source(Engine, Output, Settings,
                   Model.Settings.Forward.Seed.value_or(0),
                   Vocabulary.empty() ? SIZE_MAX : Vocabulary.size());
  Source.checkCausal(Prompts.front().front());
  for (Ids &Sequence : Prompts) {
    // It is printed once the model has accepted it.
    std::string Text =
        Settings.Prompt.value_or(fmt::format("[{}", fmt::join(Sequence, ", ")));
    for (uint64_t Made = 0; Made < Settings.Count; ++Made) {
      int64_t Id = Sequence.emplace_back(Source.drawAfter(Sequence));
      Text += Settings.Prompt ? Vocabulary[Id] : fmt::format(", {}", Id);
      Print(std::exchange(Text, ""));
    }
    Print(Text + (Settings.Prompt ? "\n" : "]\n"));
  }
}

} // namespace ingot::runtime
