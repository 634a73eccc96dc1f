/// \file
/// Whether a plan fits a card, and what would make it fit.

#ifndef INGOT_COMPILER_INSPECT_EXPLAIN_CARDFIT_H
#define INGOT_COMPILER_INSPECT_EXPLAIN_CARDFIT_H

#include "compiler/driver/Compile.h"
#include "frontend/syntax/Snapshot.h"

namespace ingot {

struct Explanation;

/// Settings under which the model has been planned, and fits.
struct Remedy {
  std::vector<frontend::Definition> Settings;
  int64_t Peak, Host;
  /// The estimate for a step, with its waits for the links.
  double Seconds;
};

struct CardFit {
  Card On;
  int64_t Room;
  bool Fits;
  std::vector<Remedy> Remedies = {};
  /// If there is no remedy: the least peak of all that was tried, and the
  /// smallest card that holds it.
  std::optional<int64_t> LeastBytes = std::nullopt;
  std::optional<Card> Larger = std::nullopt;
};

/// If the plan of \p Facts does not fit, tries other settings on \p Source,
/// unless that is null.
CardFit judgeFit(const Card &On, const Explanation &Facts,
                 const frontend::Snapshot *Source,
                 const CompileOptions &Options, mlir::MLIRContext &Context);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_EXPLAIN_CARDFIT_H
