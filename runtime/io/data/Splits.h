/// \file
/// Makes the training and validation sets that a program's recipe asks for.

#ifndef INGOT_RUNTIME_IO_DATA_SPLITS_H
#define INGOT_RUNTIME_IO_DATA_SPLITS_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Dataset.h"
#include "runtime/io/data/Holdout.h"
#include "runtime/io/data/Readers.h"

namespace ingot::runtime {

struct Splits {
  Dataset Training;
  std::optional<Dataset> Validation;
  /// Of all that `data train` reads.
  Stamp Whole;
  /// Whether removing a sample would move others across the holdout.
  bool HoldsByPosition = false;
};

struct SplitSettings {
  Assurances Given;
  /// That of the run that is resumed.
  std::optional<Windowing> Order;
  /// Turns the capacity of this host's cache into one that all replicas have.
  std::function<uint64_t(uint64_t)> Agree = std::identity();
};

bool hasValidation(const abi::Program &Program);

Splits loadSplits(const abi::Program &Program, Readers &Source,
                  const SplitSettings &Settings = {});

/// Reads no more of the training data than it must. Throws if the program has
/// no validation data.
Dataset loadValidation(const abi::Program &Program, Readers &Source,
                       const SplitSettings &Settings = {});

/// The length of the run that the model file asks for.
uint64_t recipeSteps(const abi::Recipe &Recipe, const Dataset &Training);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_SPLITS_H
