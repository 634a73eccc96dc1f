#include "runtime/trainer/checkpoint/RunFacts.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace ingot::runtime {

/// Calls \p Visit with the key and the field of each fact that is one value.
template <typename Facts, typename Visitor>
static void forEachFact(Facts &Run, Visitor Visit) {
  Visit("batches", Run.Batches);
  Visit("steps", Run.Steps);
  Visit("seed", Run.Seed);
  Visit("validate_every", Run.ValidateEvery);
  Visit("save_every", Run.SaveEvery);
  Visit("save_minutes", Run.SaveMinutes);
  Visit("keep", Run.Keep);
  Visit("patience", Run.Patience);
  Visit("best", Run.Best);
  Visit("best_score", Run.BestScore);
  Visit("best_step", Run.BestStep);
  Visit("stale", Run.Stale);
  Visit("yardstick", Run.Yardstick);
  Visit("yardstick_since", Run.YardstickSince);
  Visit("validation_due", Run.ValidationDue);
  Visit("data_failed", Run.DataFailed);
  Visit("interim", Run.Interim);
  Visit("batch", Run.BatchSize);
  Visit("training_samples", Run.TrainingSamples);
  Visit("shuffle", Run.Shuffle);
  Visit("holdout", Run.Holdout);
  Visit("strata", Run.Order.Strata);
  Visit("block_samples", Run.Order.BlockSamples);
  Visit("data", Run.Data);
}

template <typename T>
static std::string encode(T Number) {
  return fmt::to_string(Number);
}

template <typename T>
static std::string encode(const std::optional<T> &Number) {
  return Number ? encode(*Number) : "";
}

/// As in a URL, because metadata must be UTF-8 and a path need not be.
static std::string encode(const std::string &Text) {
  std::string Result;
  for (char Letter : Text) {
    auto Byte = static_cast<uint8_t>(Letter);
    Result += Letter == '%' || Byte >= 0x80 ? fmt::format("%{:02x}", Byte)
                                            : std::string(1, Letter);
  }
  return Result;
}

template <typename T>
static bool decode(std::string_view Text, T &Number) {
  std::optional<T> Parsed = parseNumber<T>(Text);
  Number = Parsed.value_or(0);
  return Parsed.has_value();
}

static bool decode(std::string_view Text, bool &Flag) {
  Flag = Text == "true";
  return Flag || Text == "false";
}

template <typename T>
static bool decode(std::string_view Text, std::optional<T> &Number) {
  Number = parseNumber<T>(Text);
  return Number || Text.empty();
}

static bool decode(std::string_view Text, std::string &Result) {
  std::vector<std::string_view> Pieces = split(Text, '%');
  Result = Pieces.front();
  for (std::string_view Piece : std::span(Pieces).subspan(1)) {
    std::optional<uint8_t> Byte = parseNumber<uint8_t>(Piece.substr(0, 2), 16);
    if (!Byte || Piece.size() < 2)
      return false;
    Result += static_cast<char>(*Byte);
    Result += Piece.substr(2);
  }
  return true;
}

Metadata describeModel(const abi::Program &Program) {
  Metadata Model;
  for (const abi::Fingerprint &Part : Program.fingerprint())
    Model["fingerprint." + Part.part()] = fmt::format("{:016x}", Part.hash());
  addSection(Model, "default.", Options(Program, {}).values());
  for (const abi::Definition &Given : Program.definitions())
    Model["defined." + Given.name()] = Given.value();
  if (const abi::Recipe &Recipe = Program.recipe(); Recipe.has_epochs())
    Model["epochs"] = encode(Recipe.epochs());
  else
    Model["steps"] = encode(Recipe.steps());
  return Model;
}

void encodeFacts(const RunFacts &Facts, Metadata &Notes) {
  forEachFact(Facts, [&](const char *Key, const auto &Field) {
    Notes[Key] = encode(Field);
  });
  for (const auto &[Name, Value] : Facts.OptionValues)
    Notes["option." + Name] = encode(Value);
  for (const auto &[Name, Value] : Facts.Model)
    Notes["model." + Name] = encode(Value);
}

RunFacts decodeFacts(const Metadata &Notes) {
  auto Read = [&](const std::string &Key, auto &Field) {
    auto Entry = Notes.find(Key);
    if (Entry == Notes.end() || !decode(Entry->second, Field))
      throw Error("the checkpoint has no valid '{}'", Key);
  };
  RunFacts Facts;
  forEachFact(Facts, Read);
  for (const auto &[Name, Value] : sectionOf(Notes, "option."))
    Read("option." + Name, Facts.OptionValues[Name]);
  for (const auto &[Name, Value] : sectionOf(Notes, "model."))
    Read("model." + Name, Facts.Model[Name]);
  return Facts;
}

} // namespace ingot::runtime
