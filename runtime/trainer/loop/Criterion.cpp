#include "runtime/trainer/loop/Criterion.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ingot::runtime {

/// Whether less of it is better, if the words of \p Name leave no doubt.
static std::optional<bool> findDirection(std::string Name) {
  constexpr auto Lower = std::to_array<std::string_view>(
      {"loss", "logloss", "error", "err", "mse", "mae", "rmse", "mape", "smape",
       "msle", "rmsle", "nll", "bpc", "ppl", "perplexity"});
  constexpr auto Higher = std::to_array<std::string_view>(
      {"accuracy", "acc", "auc", "auroc", "f1", "precision", "recall", "r2",
       "iou", "dice", "psnr"});
  for (char &Each : Name)
    Each =
        Each == '.'
            ? '_'
            : static_cast<char>(std::tolower(static_cast<unsigned char>(Each)));
  std::vector<std::string_view> Words = split(Name, '_');
  auto Has = [&](const auto &Known) {
    return std::ranges::find_first_of(Words, Known) != Words.end();
  };
  constexpr auto Reversing = std::to_array<std::string_view>(
      {"neg", "negative", "minus", "inverse", "inv"});
  if (Has(Lower) == Has(Higher) || Has(Reversing))
    return std::nullopt;
  return Has(Lower);
}

Criterion::Criterion(const abi::Program &Program, std::string_view Text)
    : Name(Text) {
  std::optional<bool> Direction = findDirection(Name);
  if (Text.starts_with("min:") || Text.starts_with("max:")) {
    Name = Text.substr(Text.find(':') + 1);
    Direction = Text.starts_with("min:");
  }
  std::vector<std::string> Names = metricNames(Program);
  Names.insert(Names.begin(), "loss");
  if (std::ranges::find(Names, Name) == Names.end())
    throw UsageError("unknown metric '{}' for --best (the model has: {}){}",
                     Name, fmt::join(Names, ", "), suggest(Name, Names));
  if (!Direction)
    throw UsageError("--best cannot tell which way '{0}' gets better; say "
                     "--best min:{0} or --best max:{0}",
                     Name);
  Lower = *Direction;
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
