#include "runtime/trainer/loop/Criterion.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ingot::runtime {

static bool namesAnError(std::string_view Name) {
  constexpr std::array<std::string_view, 10> Words = {
      "loss", "error", "err", "mse", "mae",
      "rmse", "nll",   "bpc", "ppl", "perplexity"};
  return std::ranges::find_first_of(Words, split(Name, '_')) != Words.end();
}

Criterion::Criterion(const abi::Program &Program, std::string_view Text)
    : Name(Text), Lower(namesAnError(Text)) {
  if (Text.starts_with("min:") || Text.starts_with("max:")) {
    Name = Text.substr(Text.find(':') + 1);
    Lower = Text.starts_with("min:");
  }
  std::vector<std::string> Names = metricNames(Program);
  Names.insert(Names.begin(), "loss");
  if (std::ranges::find(Names, Name) == Names.end())
    throw UsageError("unknown metric '{}' for --best (the model has: {}){}",
                     Name, fmt::join(Names, ", "), suggest(Name, Names));
}

std::string Criterion::text() const { return (Lower ? "min:" : "max:") + Name; }

bool Criterion::improve(std::optional<double> &Best,
                        const Scores &Means) const {
  auto Named = std::ranges::find(Means.Metrics, Name, &Metric::Name);
  double Score = Named == Means.Metrics.end() ? Means.Loss : Named->Value;
  if (!std::isfinite(Score) ||
      (Best && (Lower ? Score >= *Best : Score <= *Best)))
    return false;
  Best = Score;
  return true;
}

} // namespace ingot::runtime
