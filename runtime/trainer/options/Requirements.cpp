#include "runtime/trainer/options/Requirements.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace ingot::runtime {
namespace {

/// The numbers that formulas name. They are f32, as the step's are: a decay of
/// 0.99999999 is 1.
using Names = std::map<std::string, float, std::less<>>;

using Operands = std::span<const float>;

struct Function {
  size_t Arity;
  float (*Apply)(Operands);
};

} // namespace

static float truth(bool Holds) { return Holds ? 1 : 0; }

static float modulo(Operands X) {
  float Rest = std::fmod(X[0], X[1]);
  return Rest != 0 && (Rest < 0) != (X[1] < 0) ? Rest + X[1] : Rest;
}

static const Function *findFunction(std::string_view Name) {
  static const std::map<std::string_view, Function> All = {
      {"neg", {1, [](Operands X) { return -X[0]; }}},
      {"abs", {1, [](Operands X) { return std::abs(X[0]); }}},
      {"sign",
       {1, [](Operands X) { return truth(X[0] > 0) - truth(X[0] < 0); }}},
      {"floor", {1, [](Operands X) { return std::floor(X[0]); }}},
      {"trunc", {1, [](Operands X) { return std::trunc(X[0]); }}},
      {"sqrt", {1, [](Operands X) { return std::sqrt(X[0]); }}},
      {"exp", {1, [](Operands X) { return std::exp(X[0]); }}},
      {"expm1", {1, [](Operands X) { return std::expm1(X[0]); }}},
      {"log", {1, [](Operands X) { return std::log(X[0]); }}},
      {"log1p", {1, [](Operands X) { return std::log1p(X[0]); }}},
      {"sin", {1, [](Operands X) { return std::sin(X[0]); }}},
      {"cos", {1, [](Operands X) { return std::cos(X[0]); }}},
      {"tanh", {1, [](Operands X) { return std::tanh(X[0]); }}},
      {"erf", {1, [](Operands X) { return std::erf(X[0]); }}},
      {"sigmoid", {1, [](Operands X) { return 1 / (1 + std::exp(-X[0])); }}},
      {"relu", {1, [](Operands X) { return std::max(X[0], 0.0F); }}},
      {"not", {1, [](Operands X) { return truth(X[0] == 0); }}},
      {"add", {2, [](Operands X) { return X[0] + X[1]; }}},
      {"sub", {2, [](Operands X) { return X[0] - X[1]; }}},
      {"mul", {2, [](Operands X) { return X[0] * X[1]; }}},
      {"div", {2, [](Operands X) { return X[0] / X[1]; }}},
      {"floor_div",
       {2, [](Operands X) { return std::round((X[0] - modulo(X)) / X[1]); }}},
      {"mod", {2, modulo}},
      {"pow", {2, [](Operands X) { return std::pow(X[0], X[1]); }}},
      {"maximum", {2, [](Operands X) { return std::max(X[0], X[1]); }}},
      {"minimum", {2, [](Operands X) { return std::min(X[0], X[1]); }}},
      {"and", {2, [](Operands X) { return truth(X[0] != 0 && X[1] != 0); }}},
      {"or", {2, [](Operands X) { return truth(X[0] != 0 || X[1] != 0); }}},
      {"eq", {2, [](Operands X) { return truth(X[0] == X[1]); }}},
      {"ne", {2, [](Operands X) { return truth(X[0] != X[1]); }}},
      {"lt", {2, [](Operands X) { return truth(X[0] < X[1]); }}},
      {"le", {2, [](Operands X) { return truth(X[0] <= X[1]); }}},
      {"gt", {2, [](Operands X) { return truth(X[0] > X[1]); }}},
      {"ge", {2, [](Operands X) { return truth(X[0] >= X[1]); }}},
      {"select", {3, [](Operands X) { return X[0] != 0 ? X[1] : X[2]; }}}};
  auto Found = All.find(Name);
  return Found == All.end() ? nullptr : &Found->second;
}

/// Nothing if \p Formula has a word that is not known.
static std::optional<float> evaluate(std::string_view Formula,
                                     const Names &Known) {
  std::vector<float> Stack;
  for (std::string_view Word : split(Formula, ' ')) {
    if (auto Named = Known.find(Word); Named != Known.end()) {
      Stack.push_back(Named->second);
    } else if (std::optional<double> Number = parseNumber<double>(Word)) {
      Stack.push_back(static_cast<float>(*Number));
    } else if (const Function *Op = findFunction(Word);
               Op && Op->Arity <= Stack.size()) {
      float Result = Op->Apply(Operands(Stack).last(Op->Arity));
      Stack.resize(Stack.size() - Op->Arity);
      Stack.push_back(Result);
    } else {
      return std::nullopt;
    }
  }
  return Stack.back();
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
