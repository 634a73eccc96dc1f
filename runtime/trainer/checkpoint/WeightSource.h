/// \file
/// The tensors behind one `--weights`, as they were published.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTSOURCE_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTSOURCE_H

#include "runtime/io/formats/Safetensors.h"

#include <set>

namespace ingot::runtime {

/// What a model wants of its weights.
struct WantedTensors {
  std::map<std::string, std::vector<int64_t>> Shapes;
  /// Those among them that `--fresh` names.
  std::set<std::string> Fresh;
};

struct WeightSource {
  /// The tensors that are wanted, under the model's names.
  TensorFile Used;
  /// The rest, under the file's names, and the names that the model would have
  /// for them.
  std::map<std::string, StoredTensor> Unused;
  std::map<std::string, std::string> Renamed;
  /// Whether the user, or a guess, has changed a prefix.
  bool IsPrefixed = false;
  bool IsGuessed = false;
  /// The arguments that would settle a guess that could not be made.
  std::vector<std::string> Advice;
};

/// Opens `[PREFIX=]PATH`: safetensors files by a path, URL or glob, their JSON
/// index, a checkpoint, or a local folder that holds weights. Tensors match as
/// they are, as the metadata ties them, or with one prefix more or less. For
/// weights in a run's folder, the notes include their checkpoint's: see
/// RunNotes.
WeightSource openWeightSource(const std::string &Argument,
                              const WantedTensors &Wanted);

/// Adds the tensors and notes of \p Later, which win.
void overlay(TensorFile &Earlier, TensorFile Later);

/// Whether it is a layer's number, as a part of a dotted name.
bool isLayerNumber(std::string_view Part);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_WEIGHTSOURCE_H
