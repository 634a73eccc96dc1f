/// \file
/// The options that a reader's path may name.

#ifndef INGOT_RUNTIME_IO_DATA_PATHOPTIONS_H
#define INGOT_RUNTIME_IO_DATA_PATHOPTIONS_H

#include "runtime/abi/program.pb.h"

#include <string>
#include <vector>

namespace ingot::runtime {

class PathOptions {
public:
  virtual ~PathOptions() = default;

  /// The text of \p Template with values in place of names. Adds the names to
  /// \p Used.
  virtual std::string expand(const abi::Template &Template,
                             std::vector<std::string> &Used) const = 0;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_PATHOPTIONS_H
