/// \file
/// The codings of a model's inputs, and which of them may be learned anew.

#ifndef INGOT_RUNTIME_IO_DATA_CODEBOOK_H
#define INGOT_RUNTIME_IO_DATA_CODEBOOK_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Coding.h"
#include "runtime/io/data/Source.h"
#include "runtime/support/Range.h"

#include <set>

namespace ingot::runtime {

class Codebook {
public:
  /// Takes from \p Saved what the program's readers learn, even for an input
  /// that has been renamed. \p Fresh are the tensors that were not loaded with
  /// it.
  Codebook(const abi::Program &Program, const Learned &Saved,
           std::set<std::string> Fresh);

  /// Whether no loaded weights depend on how \p Input is coded.
  bool mayRelearn(const std::string &Input) const;
  /// "start 'head.weight' afresh with --fresh".
  std::string adviseFresh(const std::string &Input) const;
  /// Whether the weights have a coding that no input has taken.
  bool hasSpare() const { return HasSpare; }

  /// The ids that the model has room for in some \p Elements of an input's
  /// sample, of which it has \p Count.
  uint64_t roomFor(const std::string &Input, Range Elements = {0, 1},
                   uint64_t Count = 1) const;

  Learned Known;

private:
  void takeCodings(const Learned &Saved);
  void takeVocabularies(const Learned &Saved);
  const abi::InputUse &useOf(const std::string &Input) const;
  std::vector<std::string> loadedFor(const std::string &Input) const;

  const abi::Program &Program;
  std::set<std::string> Fresh;
  bool HasSpare = false;
};

/// Throws that \p What, as in "'a.csv' has 9 classes", needs more than \p Room.
[[noreturn]] void failNoRoom(std::string_view What, const std::string &Input,
                             uint64_t Needed, uint64_t Room);
/// Throws likewise unless the id \p Last is within the input's type and room.
void checkIdsFit(std::string_view What, const Target &Into, uint64_t Last,
                 uint64_t Needed, uint64_t Room);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_CODEBOOK_H
