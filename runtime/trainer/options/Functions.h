/// \file
/// The elementwise ops of nn, for the formulas that the host computes.

#ifndef INGOT_RUNTIME_TRAINER_OPTIONS_FUNCTIONS_H
#define INGOT_RUNTIME_TRAINER_OPTIONS_FUNCTIONS_H

#include <span>
#include <string_view>

namespace ingot::runtime {

struct Function {
  size_t Arity;
  double (*Apply)(std::span<const double>);
};

/// By the name of an op or a predicate, or "trunc". Null for any other.
const Function *findFunction(std::string_view Name);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_OPTIONS_FUNCTIONS_H
