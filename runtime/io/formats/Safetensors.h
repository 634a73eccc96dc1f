/// \file
/// The safetensors format.

#ifndef INGOT_RUNTIME_IO_FORMATS_SAFETENSORS_H
#define INGOT_RUNTIME_IO_FORMATS_SAFETENSORS_H

#include "runtime/support/DataType.h"
#include "runtime/support/File.h"

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ingot::runtime {

using Metadata = std::map<std::string, std::string>;

/// The notes whose keys start with \p Prefix, less that.
Metadata sectionOf(const Metadata &Notes, const std::string &Prefix);
void addSection(Metadata &Notes, const std::string &Prefix,
                const Metadata &Section);

struct StoredTensor {
  std::string Path;             ///< Of the file that holds it.
  std::string TypeName;         ///< In lower case.
  std::optional<DataType> Type; ///< Nothing for a type that Ingot cannot read.
  std::vector<int64_t> Shape;
  /// Its elements, in one run or, from a sharded checkpoint, several.
  std::vector<SharedBytes> Runs;

  uint64_t bytes() const;
  /// Fills \p Out from byte \p At on, and keeps none of a mapped file in
  /// memory.
  void read(uint64_t At, std::span<std::byte> Out) const;
  /// "f32[10, 256]".
  std::string describeType() const;
  /// Whether the two have one type, shape and content.
  bool equals(const StoredTensor &Other) const;
};

struct TensorFile {
  std::map<std::string, StoredTensor> Tensors;
  Metadata Notes;
};

/// Checks that every tensor lies within \p Content and has its shape's size.
TensorFile parseSafetensors(const SharedBytes &Content,
                            const std::string &Path);

/// The file of each tensor, from the JSON index of a sharded set.
std::map<std::string, std::string> parseIndex(const SharedBytes &Content,
                                              const std::string &Path);

/// The index that gives \p Files, for tensors of \p Bytes in all.
std::string formatIndex(const std::map<std::string, std::string> &Files,
                        uint64_t Bytes);

/// Replaces \p Path atomically.
void saveSafetensors(const TensorFile &Content,
                     const std::filesystem::path &Path);

/// A tensor that is to be written.
struct TensorHeading {
  std::string Name;
  DataType Type;
  std::span<const int64_t> Shape;
  uint64_t Bytes;
};

/// Puts the widest elements first, so that each tensor is aligned with no gaps.
void sortForFile(std::span<TensorHeading> Tensors);

/// The start of a file whose tensors' elements follow in the order given.
std::string formatSafetensorsHeader(std::span<const TensorHeading> Tensors,
                                    const Metadata &Notes);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_SAFETENSORS_H
