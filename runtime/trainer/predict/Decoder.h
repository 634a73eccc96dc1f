/// \file
/// What the elements of an output stand for.

#ifndef INGOT_RUNTIME_TRAINER_PREDICT_DECODER_H
#define INGOT_RUNTIME_TRAINER_PREDICT_DECODER_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Coding.h"
#include "runtime/support/DataType.h"

namespace ingot::runtime {

class Decoder {
public:
  /// Throws if the output cannot be in the coding that its `as` names.
  Decoder(const abi::Output &Output, const Learned &Saved);

  /// The type, shape and size of a decoded row. It is never bf16.
  DataType type() const { return To; }
  std::span<const int64_t> shape() const { return Shape; }
  size_t elements() const { return Elements; }

  /// Undoes any standardizing. The result lasts until the next call.
  std::span<const std::byte> decode(std::span<const std::byte> Row);

  /// How many classes a row names: by number, or by a run of scores for each.
  size_t choices() const { return Choices; }
  bool hasScores() const { return Choices != 0 && isFloat(To); }
  /// The name of a class that the decoded \p Row names, or else its number.
  std::string choose(std::span<const std::byte> Row, size_t Choice) const;

  /// Headings.
  std::string nameChoice(size_t Choice) const;
  std::string nameElement(size_t Element) const;
  const Coding &coding() const { return Code; }

private:
  void findChoices(const abi::Output &Output);
  std::string nameClass(size_t Choice, int64_t Id) const;
  /// For one of \p Count values: its column's name, or \p Stem and a number.
  std::string nameColumn(const std::string &Stem, size_t Place,
                         size_t Count) const;

  std::string Name;
  /// The input whose coding this is.
  std::string Source;
  Coding Code;
  DataType From, To;
  std::vector<int64_t> Shape;
  size_t Elements = 1;
  size_t Choices = 0;
  std::vector<std::byte> Decoded;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PREDICT_DECODER_H
