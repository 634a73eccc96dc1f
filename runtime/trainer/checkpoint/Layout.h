/// \file
/// The bytes of a checkpoint. A part is the magic string, a version, a
/// safetensors file and the XXH3 hash of those. Up to WholeVersion a checkpoint
/// is one part.
///
/// One of PartsVersion has a part for each replica, and then a manifest: the
/// start and size of each part, their number, and the hash of those words. A
/// sharded tensor is flat in each part that has some of it, and the first part
/// notes its shape.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_LAYOUT_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_LAYOUT_H

#include "runtime/io/formats/Safetensors.h"

namespace ingot::runtime {

inline constexpr std::string_view CheckpointMagic = "INGOTCKP";
/// A version is raised whenever an older runtime would misread a checkpoint.
/// Migration.h brings the older ones up to these.
inline constexpr uint64_t WholeVersion = 3, PartsVersion = 4;

/// Parts and the manifest start at multiples of this, so that no two hosts
/// write to one page of the file.
inline constexpr uint64_t PartAlignment = 1 << 16;
/// Followed by a tensor's name, the key of its shape.
inline constexpr const char *ShapeNote = "shape.";

struct PartPlace {
  uint64_t Start, Size;
};

std::string formatManifest(std::span<const PartPlace> Parts);

/// Of a file that starts as a checkpoint does.
uint64_t versionOf(const SharedBytes &File);
/// Nothing if the manifest is damaged.
std::optional<std::vector<SharedBytes>> findParts(const SharedBytes &File);
/// Whether its hash matches.
bool isIntact(const SharedBytes &Part);
/// Gives the sharded tensors their shapes back.
TensorFile joinParts(std::span<const SharedBytes> Parts,
                     const std::string &Path);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_LAYOUT_H
