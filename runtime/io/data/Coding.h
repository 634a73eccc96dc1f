/// \file
/// What a reader learns from the training data to turn a file into numbers.

#ifndef INGOT_RUNTIME_IO_DATA_CODING_H
#define INGOT_RUNTIME_IO_DATA_CODING_H

#include "runtime/io/tables/Clues.h"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::runtime {

/// What readers have learned from the training data, as it is kept in the
/// metadata of weights and checkpoints.
using Learned = std::map<std::string, std::string>;

/// Of one input that a table or images() fills.
struct Coding {
  /// The names of the columns; none for images.
  std::vector<std::string> Columns;
  /// For each element of a row, with `standardize` or `missing = "mean"`.
  std::vector<double> Means;
  /// With `standardize`: the input is (value - mean) / deviation.
  std::vector<double> Deviations;
  /// For each column, names in the order of their ids. The id after the last is
  /// that of unseen ones, under `unknown = "extra"`.
  std::vector<std::vector<std::string>> Categories;
  /// The elements that each column fills.
  uint64_t Width = 1;
  /// The places of the columns that hold dates.
  std::vector<size_t> DateColumns = {};
  /// How the training data wrote its numbers and dates.
  Choices Habits = {};
};

/// These give nothing if \p Saved has nothing for \p Input.
std::optional<Coding> findCoding(const Learned &Saved, std::string_view Input);
/// The characters of a chars() input as UTF-8, in the order of their ids.
std::optional<std::string> findVocabulary(const Learned &Saved,
                                          std::string_view Input);

void saveCoding(Learned &Saved, std::string_view Input, const Coding &Code);
void saveVocabulary(Learned &Saved, std::string_view Input,
                    std::string_view Vocabulary);

inline constexpr std::string_view CodingKey = "ingot.coding.";
inline constexpr std::string_view VocabularyKey = "ingot.vocabulary.";

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_CODING_H
