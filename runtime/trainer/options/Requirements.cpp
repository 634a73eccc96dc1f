#include "runtime/trainer/options/Requirements.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/options/Functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace ingot::runtime {
namespace {

/// The numbers that formulas name. They are f32, as the step's are: a decay of
/// 0.99999999 is 1.
using Names = std::map<std::string, float, std::less<>>;

} // namespace

/// Nothing if \p Formula has a word that is not known.
static std::optional<float> evaluate(std::string_view Formula,
                                     const Names &Known) {
  std::vector<double> Stack;
  for (std::string_view Word : split(Formula, ' ')) {
    if (auto Named = Known.find(Word); Named != Known.end()) {
      Stack.push_back(Named->second);
    } else if (std::optional<double> Number = parseNumber<double>(Word)) {
      Stack.push_back(static_cast<float>(*Number));
    } else if (const Function *Op = findFunction(Word);
               Op && Op->Arity <= Stack.size()) {
      auto Result =
          static_cast<float>(Op->Apply(std::span(Stack).last(Op->Arity)));
      Stack.resize(Stack.size() - Op->Arity);
      Stack.push_back(Result);
    } else {
      return std::nullopt;
    }
  }
  return static_cast<float>(Stack.back());
}

static std::string explain(const abi::Requirement &Unmet, const Names &Known,
                           const std::map<std::string, std::string> &Values) {
  std::string Text = Unmet.location() + ": ";
  for (int I = 0; I < Unmet.message_size(); ++I) {
    const std::string &Part = Unmet.message(I);
    Text +=
        I % 2 == 0 ? Part : fmt::to_string(evaluate(Part, Known).value_or(NAN));
  }
  std::vector<std::string_view> Words = split(Unmet.condition(), ' ');
  if (std::ranges::count(Words, "step") != 0)
    Text += fmt::format(" when 'step' is {}", Known.at("step"));
  for (const auto &[Name, Value] : Values)
    if (std::ranges::count(Words, "$" + Name) != 0)
      Text += fmt::format("\n  it comes from option '{}', which is {}", Name,
                          Value);
  return Text;
}

void checkRequirements(const abi::Program &Program,
                       const std::map<std::string, std::string> &Values) {
  constexpr float LongestRun = 0x1p40F;
  Names Known;
  for (const auto &[Name, Value] : Values)
    if (std::optional<double> Number = parseNumber<double>(Value))
      Known["$" + Name] = static_cast<float>(*Number);
  for (const abi::Requirement &Each : Program.requirements()) {
    auto Fails = [&](float Step, float Steps) {
      Known["step"] = Step;
      Known["steps"] = Steps;
      return evaluate(Each.condition(), Known) == 0.0F;
    };
    for (float Step : {0.0F, 1.0F})
      if (Fails(Step, LongestRun) && Fails(Step, Step + 1))
        throw UsageError("{}", explain(Each, Known, Values));
  }
}

} // namespace ingot::runtime
