/// \file
/// The pass over all files of a table that precedes the first step.

#ifndef INGOT_RUNTIME_IO_DATA_TABLESURVEY_H
#define INGOT_RUNTIME_IO_DATA_TABLESURVEY_H

#include "runtime/io/store/Lookahead.h"
#include "runtime/io/tables/Table.h"

#include <set>

namespace ingot::runtime {

/// Converts each file, and settles how they write numbers and dates.
class TableSurvey {
public:
  /// \p Trained is how the training data wrote them, if this is other data.
  /// With an \p ArrayDepth the files are arrays; see viewAsTable().
  TableSurvey(std::span<const Object> Files, const TableRequest &Request,
              const Choices &Trained, uint64_t ArrayDepth);

  /// Gives the bytes of a Table, and outlives the survey.
  Lookahead::Loader Load;
  uint64_t Rows = 0;
  uint64_t Dropped = 0;
  Choices Habits;
  /// For each field: its categories, and its first date and first other number.
  std::vector<std::set<std::string>> Names;
  std::vector<std::string> FirstDate, FirstNumber;

private:
  struct Converter;

  void add(const Table &Cells, const TableRequest &Request);
  void settleHabits(Converter &Convert, const Choices &Trained);

  std::vector<Clues> Found;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_TABLESURVEY_H
