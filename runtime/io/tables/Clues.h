/// \file
/// What the cells of a table show about how it writes numbers and dates.

#ifndef INGOT_RUNTIME_IO_TABLES_CLUES_H
#define INGOT_RUNTIME_IO_TABLES_CLUES_H

#include "runtime/io/tables/Numbers.h"

#include <vector>

namespace ingot::runtime {

/// A cell, to name in a message.
struct Sighting {
  uint64_t Row = 0;
  std::string Column;
  std::string Text;
};

/// What a file's cells say of one habit. Each is the first such cell.
struct Evidence {
  /// A cell that only that choice can read.
  std::array<std::optional<Sighting>, 2> Shows;
  /// One that the choices read differently.
  std::optional<Sighting> Doubt;
  /// One of those for which the first choice is not the usual reading.
  std::optional<Sighting> RealDoubt;
  /// Whether such a cell has not fitted its input under the first choice.
  bool Misfit = false;

  std::optional<size_t> shown() const {
    if (!Shows[0] && !Shows[1])
      return std::nullopt;
    return Shows[0] ? 0 : 1;
  }
};

/// The units that a column's numbers have.
struct Units {
  /// The first that has one, and which.
  std::optional<Sighting> Marked;
  std::string Unit;
  /// The first that has none, and is not 0.
  std::optional<Sighting> Plain;
};

/// Each function throws if the cell contradicts an earlier one.
struct Clues {
  void show(Habit Which, size_t Choice, Sighting Cell);
  void noteUnit(size_t Field, std::string_view Unit, Sighting Cell);
  /// Adds those of later rows, whose numbers are short by \p Before.
  void add(const Clues &Later, uint64_t Before);

  std::string Path;
  std::array<Evidence, HabitCount> Habits;
  /// For each field.
  std::vector<Units> Columns;
  /// Whether a format with types has given a number that is not whole.
  bool HasFractions = false;
};

/// A choice for each habit, where there is one.
using Choices = std::array<std::optional<size_t>, HabitCount>;

/// How the file's doubtful cells are to be read, if it has any. \p Trained is
/// what the training data showed, and \p Usual what the files beside it do.
/// Throws if that leaves them ambiguous.
std::optional<size_t> settle(const Clues &Found, Habit Which,
                             std::optional<size_t> Trained,
                             std::optional<size_t> Usual);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_TABLES_CLUES_H
