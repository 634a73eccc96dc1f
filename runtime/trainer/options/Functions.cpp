#include "runtime/trainer/options/Functions.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace ingot::runtime {

using Operands = std::span<const double>;

static double truth(bool Holds) { return Holds ? 1 : 0; }

static double maximum(double A, double B) {
  return std::isnan(B) ? B : std::max(A, B);
}

static double modulo(Operands X) {
  double Rest = std::fmod(X[0], X[1]);
  return Rest != 0 && (Rest < 0) != (X[1] < 0) ? Rest + X[1] : Rest;
}

const Function *findFunction(std::string_view Name) {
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
      {"relu", {1, [](Operands X) { return std::max(X[0], 0.0); }}},
      {"not", {1, [](Operands X) { return truth(X[0] == 0); }}},
      {"add", {2, [](Operands X) { return X[0] + X[1]; }}},
      {"sub", {2, [](Operands X) { return X[0] - X[1]; }}},
      {"mul", {2, [](Operands X) { return X[0] * X[1]; }}},
      {"div", {2, [](Operands X) { return X[0] / X[1]; }}},
      {"floor_div",
       {2, [](Operands X) { return std::round((X[0] - modulo(X)) / X[1]); }}},
      {"mod", {2, modulo}},
      {"pow", {2, [](Operands X) { return std::pow(X[0], X[1]); }}},
      {"maximum", {2, [](Operands X) { return maximum(X[0], X[1]); }}},
      {"minimum", {2, [](Operands X) { return -maximum(-X[0], -X[1]); }}},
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

} // namespace ingot::runtime
