/// \file
/// One file that holds all that a run needs to go on.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_CHECKPOINT_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_CHECKPOINT_H

#include "runtime/engine/core/Executor.h"
#include "runtime/support/Error.h"
#include "runtime/trainer/checkpoint/Layout.h"
#include "runtime/trainer/checkpoint/RunFacts.h"
#include "runtime/trainer/checkpoint/Weights.h"

#include <cstdint>
#include <filesystem>

namespace ingot::runtime {

struct Checkpoint {
  std::filesystem::path Path;
  /// As it was stored.
  uint64_t Version = WholeVersion;
  /// Each tensor's name starts with its role, as in "parameter/".
  TensorFile Content;
  RunFacts Facts;
};

class DamagedCheckpoint : public Error {
public:
  using Error::Error;
};

/// The tensors of \p Program that a checkpoint holds, by their names there.
using TensorNames = std::map<std::string, const abi::Tensor *>;
TensorNames savedTensors(const abi::Program &Program);

bool isCheckpoint(const SharedBytes &File);

/// Throws if it is damaged or too new.
Checkpoint openCheckpoint(const std::filesystem::path &Path);
Checkpoint parseCheckpoint(const SharedBytes &File,
                           const std::filesystem::path &Path);
/// Reads only the header, and so misses other damage. Nothing if that is bad,
/// or there is no such file.
std::optional<Checkpoint> peekCheckpoint(const std::filesystem::path &Path);

/// Its tensors, the optimizer's too, beside \p Program's. Throws, naming the
/// differences, if it is not of that program's tensors, batches and
/// fingerprint. Settings that do not change what is learned may differ.
Weights matchCheckpoint(const abi::Program &Program, const Checkpoint &Stored);

/// Averaged is All, with averages in place of the tensors that have one: what
/// validation scores.
enum class WeightSet : uint8_t { All, Trained, Averaged };

/// A file of weights, with the notes that start with "ingot.".
TensorFile weightsOf(const Checkpoint &Stored, WeightSet Which);
/// Whether \p Which has other tensors than All.
bool differsFromAll(const Checkpoint &Stored, WeightSet Which);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_CHECKPOINT_H
