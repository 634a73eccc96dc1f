/// \file
/// What the columns of a user's table hold, and what a model can make of each.

#ifndef INGOT_TOOLS_INGOT_TABLEPROFILE_H
#define INGOT_TOOLS_INGOT_TABLEPROFILE_H

#include "runtime/abi/program.pb.h"

#include <string>
#include <vector>

namespace ingot {

struct ColumnProfile {
  enum class Kind : uint8_t { Number, Date, Category, List, Unused };

  std::string Name;
  Kind Is = Kind::Unused;
  /// Why it is unused, as in "an identifier".
  const char *Reason = "";
  /// Its categories, with that of missing cells, or a list's length.
  uint64_t Size = 0;
  /// The words that stand for a missing number, beyond the usual ones.
  std::vector<std::string> Marks = {};
};

struct TableProfile {
  /// The reader that is named after its format.
  std::string Reader;
  uint64_t Rows = 0;
  /// The column to predict, which is a number or a category, and all others.
  ColumnProfile Target;
  std::vector<ColumnProfile> Features;
};

/// Reads all of the table. Throws if nothing can be learned from it.
TableProfile profileTable(const std::string &Path, const std::string &Target,
                          const abi::Reader::Layout &Layout);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_TABLEPROFILE_H
