#include "runtime/trainer/predict/Decoder.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/trainer/predict/Predictor.h"

#include <cmath>

namespace ingot::runtime {

static double numberAt(DataType Type, std::span<const std::byte> Row,
                       size_t Element) {
  double Number = 0;
  convert(Type, &Row[Element * sizeOf(Type)], DataType::F64,
          reinterpret_cast<std::byte *>(&Number), 1);
  return Number;
}

Decoder::Decoder(const abi::Output &Output, const Learned &Saved)
    : Name(Output.name()),
      Source(Output.coded_as().empty() ? Output.label() : Output.coded_as()),
      Code(findCoding(Saved, Source).value_or(Coding())),
      From(typeOf(sampleOf(Output))), To(From),
      Shape(Output.shape().begin(), Output.shape().end()) {
  for (int64_t Extent : Shape)
    Elements *= Extent;
  // A label lends only the names of its classes.
  if (Output.coded_as().empty() && Code.Categories.empty())
    Code = {};
  if (!Code.Categories.empty())
    findChoices(Output);
  if (!Code.Deviations.empty() && Elements % Code.Deviations.size() != 0)
    throw Error("output '{}' is {} for each sample, which does not fit the {} "
                "columns of '{}'",
                Name, describeType(sampleOf(Output)), Code.Deviations.size(),
                Source);
  if (From == DataType::BF16 || !Code.Deviations.empty())
    To = DataType::F32;
  Decoded.resize(Elements * sizeOf(To));
}

void Decoder::findChoices(const abi::Output &Output) {
  size_t Scores = isFloat(From) && !Shape.empty() ? Shape.back() : 1;
  Choices = Elements / Scores;
  bool Fits = Choices % Code.Categories.size() == 0;
  for (const std::vector<std::string> &Names : Code.Categories)
    Fits &= !isFloat(From) || Scores >= Names.size();
  if (Fits)
    return;
  if (!Output.coded_as().empty())
    throw Error("output '{}' is {} for each sample, but the classes of '{}' "
                "need an integer, or {} scores, for each of its columns",
                Name, describeType(sampleOf(Output)), Source,
                Code.Categories.front().size());
  Code = {};
  Choices = 0;
}

std::span<const std::byte> Decoder::decode(std::span<const std::byte> Row) {
  if (Code.Deviations.empty()) {
    convert(From, Row.data(), To, Decoded.data(), Elements);
    return Decoded;
  }
  for (size_t I = 0; I < Elements; ++I) {
    size_t Column = I % Code.Deviations.size();
    auto Value =
        static_cast<float>(numberAt(From, Row, I) * Code.Deviations[Column] +
                           Code.Means.at(Column));
    std::memcpy(&Decoded[I * sizeof(Value)], &Value, sizeof(Value));
  }
  return Decoded;
}

std::string Decoder::nameClass(size_t Choice, int64_t Id) const {
  const std::vector<std::string> &Names =
      Code.Categories[Choice / Code.Width % Code.Categories.size()];
  return Id >= 0 && Id < std::ssize(Names) ? Names[Id] : std::to_string(Id);
}

std::string Decoder::choose(std::span<const std::byte> Row,
                            size_t Choice) const {
  if (!hasScores())
    return nameClass(Choice, static_cast<int64_t>(numberAt(To, Row, Choice)));
  size_t Scores = Elements / Choices;
  size_t Best = 0;
  for (size_t Id = 0; Id < Scores; ++Id) {
    double Score = numberAt(To, Row, Choice * Scores + Id);
    if (std::isnan(Score))
      return "";
    if (Score > numberAt(To, Row, Choice * Scores + Best))
      Best = Id;
  }
  return nameClass(Choice, static_cast<int64_t>(Best));
}

std::string Decoder::nameColumn(const std::string &Stem, size_t Place,
                                size_t Count) const {
  if (Code.Columns.size() == Count)
    return Code.Columns[Place];
  return Count == 1 ? Stem : fmt::format("{}_{}", Stem, Place);
}

std::string Decoder::nameChoice(size_t Choice) const {
  return nameColumn(Source, Choice, Choices);
}

std::string Decoder::nameElement(size_t Element) const {
  if (!hasScores())
    return nameColumn(Name, Element, Elements);
  size_t Scores = Elements / Choices;
  return fmt::format(
      "{}_{}", Choices == 1 ? Name : nameChoice(Element / Scores),
      nameClass(Element / Scores, static_cast<int64_t>(Element % Scores)));
}

} // namespace ingot::runtime
