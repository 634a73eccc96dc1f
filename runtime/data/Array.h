/// \file
/// Dense arrays as IDX and NPY files hold them.

#ifndef INGOT_RUNTIME_DATA_ARRAY_H
#define INGOT_RUNTIME_DATA_ARRAY_H

#include "runtime/data/DataFile.h"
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
  SharedBytes Elements;

  /// Takes as the elements all that follows the header, which must be just
  /// what Type and Shape call for.
  void attach(const DataFile &File, size_t HeaderBytes);
};

Array parseIdx(const DataFile &File);
Array parseNpy(const DataFile &File);

inline constexpr std::string_view NpyMagic = "\x93NUMPY";

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_DATA_ARRAY_H
