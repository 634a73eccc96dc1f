/// \file
/// The ids of a column's categories.

#ifndef INGOT_RUNTIME_IO_DATA_CATEGORIES_H
#define INGOT_RUNTIME_IO_DATA_CATEGORIES_H

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace ingot::runtime {

/// In the order of their ids: by value if all are numbers, so that 2 precedes
/// 10, or else by code point. That of missing cells, which is empty, comes
/// last.
std::vector<std::string> sortCategories(const std::set<std::string> &Names);

/// Warns if two of \p Names differ only in letter case or a number's spelling.
void warnOfTwins(std::span<const std::string> Names, std::string_view Column,
                 std::string_view Path);

/// Finds a later file's texts among those of the training data.
class CategoryIndex {
public:
  /// \p Names must outlive it.
  explicit CategoryIndex(std::span<const std::string> Names);

  /// The id of \p Text itself or, failing that, of all its twins.
  std::vector<uint32_t> find(const std::string &Text) const;

private:
  std::span<const std::string> Names;
  std::unordered_map<std::string_view, uint32_t> Exact;
  mutable std::once_flag Folded;
  mutable std::multimap<std::string, uint32_t> Twins;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_CATEGORIES_H
