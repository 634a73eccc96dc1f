/// \file
/// What weights remember of the data that they were trained on, so that none of
/// it is scored as held out later.

#ifndef INGOT_RUNTIME_IO_DATA_EXPOSURE_H
#define INGOT_RUNTIME_IO_DATA_EXPOSURE_H

#include "runtime/io/data/Coding.h"
#include "runtime/io/data/SampleTrace.h"
#include "runtime/io/data/Shards.h"

namespace ingot::runtime {

/// One set, and how its holdout was chosen.
struct Exposure {
  enum class Rule : uint8_t {
    /// There was none.
    None,
    /// By a key of each sample's values, or of its path.
    Keys,
    /// By a key of its group.
    Groups,
    /// By its file and its index there.
    Places,
    Last,
    /// By its position, as release 0.1 did; see OldHoldout.h.
    Old
  };

  Rule By = Rule::None;
  /// Unknown for weights of 0.1 that lie outside their run's folder.
  std::optional<double> Share;
  /// That of the groups.
  std::string Column;
  /// All of the set; 0.1 took none. Under Last, its two parts too.
  std::optional<Stamp> Whole, Trained, Held;
  SampleTrace Seen;
  /// The files of arrays that were not downloaded before the first step.
  std::vector<ShardMark> Files;
  /// From a checkpoint of 0.1: its count of training samples, and its
  /// `shuffle`.
  uint64_t OldSamples = 0;
  bool OldShuffle = false;
};

inline constexpr const char *ExposureKey = "ingot.trained";

/// Oldest first.
std::vector<Exposure> findExposures(const Learned &Saved);
void saveExposures(Learned &Saved, std::span<const Exposure> All);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_EXPOSURE_H
