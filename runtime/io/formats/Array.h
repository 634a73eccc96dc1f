/// \file
/// Dense arrays as IDX, NPY and token files hold them.

#ifndef INGOT_RUNTIME_IO_FORMATS_ARRAY_H
#define INGOT_RUNTIME_IO_FORMATS_ARRAY_H

#include "runtime/io/formats/DataFile.h"
#include "runtime/support/DataType.h"
#include "runtime/support/File.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::runtime {

struct Array {
  std::string Path;
  DataType Type = DataType::U8;
  std::vector<int64_t> Shape; ///< At least one axis.
  bool BigEndian = false;
  bool FortranOrder = false;
  uint64_t HeaderBytes = 0;
  /// None if the file is only a head.
  SharedBytes Elements;
  /// How many indices of the first axis precede these, if they are only a part
  /// of their file.
  uint64_t Skipped = 0;

  /// Takes as the elements all that follows the header, which must be just
  /// what Type and Shape call for.
  void attach(const DataFile &File, uint64_t Header);
  /// The bytes for one index of the first axis.
  uint64_t rowBytes() const {
    return arrayBytes(Type, std::span(Shape).subspan(1)).value_or(0);
  }
};

Array parseIdx(const DataFile &File);
Array parseNpy(const DataFile &File);
/// Whichever of the two it is.
Array parseAnyArray(const DataFile &File);

/// What a reader says of a file of ids that has no header to say it.
struct RawIds {
  std::optional<DataType> Type;
  /// The bytes before the first id.
  uint64_t Offset = 0;
};

/// One axis of integers: NPY, a shard of llm.c, or else as \p Raw says.
Array parseTokens(const DataFile &File, const RawIds &Raw);
/// Whether a file that starts so can only be IDX.
bool isIdx(std::string_view Start);

inline constexpr std::string_view NpyMagic = "\x93NUMPY";

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_ARRAY_H
