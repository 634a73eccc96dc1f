/// \file
/// What a reader learns from the training data to turn a file into numbers.

#ifndef INGOT_RUNTIME_IO_DATA_CODING_H
#define INGOT_RUNTIME_IO_DATA_CODING_H

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::runtime {

/// What readers have learned from the training data, as it is kept in the
/// metadata of weights and checkpoints.
using Learned = std::map<std::string, std::string>;

/// Of one input that csv() or images() fills. Each list is empty, or has an
/// item for each element of a sample.
struct Coding {
  /// The names of the columns; none for images.
  std::vector<std::string> Columns;
  /// With `standardize` or `missing = "mean"`.
  std::vector<double> Means;
  /// With `standardize`: the input is (value - mean) / deviation.
  std::vector<double> Deviations;
  /// Names in the order of their ids. The id after the last is that of unseen
  /// ones, under `unknown = "extra"`.
  std::vector<std::vector<std::string>> Categories;
};

/// These give nothing if \p Saved has nothing for \p Input.
std::optional<Coding> findCoding(const Learned &Saved, std::string_view Input);
/// The characters of a chars() input as UTF-8, in the order of their ids.
std::optional<std::string> findVocabulary(const Learned &Saved,
                                          std::string_view Input);

void saveCoding(Learned &Saved, std::string_view Input, const Coding &Code);

inline constexpr std::string_view CodingKey = "ingot.coding.";
inline constexpr std::string_view VocabularyKey = "ingot.vocabulary.";

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_CODING_H
