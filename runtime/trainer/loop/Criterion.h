/// \file
/// What makes one validation better than another.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_CRITERION_H
#define INGOT_RUNTIME_TRAINER_LOOP_CRITERION_H

#include "runtime/abi/program.pb.h"
#include "runtime/trainer/log/Scores.h"

#include <optional>
#include <string>
#include <string_view>

namespace ingot::runtime {

class Criterion {
public:
  /// \p Text is "loss" or a metric's name, perhaps after "min:" or "max:".
  /// Without those, higher is better unless the name says it is an error.
  Criterion(const abi::Program &Program, std::string_view Text);

  const std::string &name() const { return Name; }
  /// Always with its direction.
  std::string text() const;

  /// Replaces \p Best, and returns true, if \p Means has a finite score that
  /// beats it.
  bool improve(std::optional<double> &Best, const Scores &Means) const;

private:
  std::string Name;
  bool Lower;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_CRITERION_H
