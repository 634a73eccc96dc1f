/// \file
/// Runs the readers of a `data` block.

#ifndef INGOT_RUNTIME_DATA_READERS_H
#define INGOT_RUNTIME_DATA_READERS_H

#include "runtime/abi/program.pb.h"
#include "runtime/core/Options.h"
#include "runtime/data/Column.h"

#include <map>
#include <string>
#include <vector>

namespace ingot::runtime {

/// What readers have learned from the training data, as it is kept in the
/// metadata of weights and checkpoints.
using Learned = std::map<std::string, std::string>;

class Readers {
public:
  /// What \p Saved holds is used rather than learned again. Keys that are not
  /// the readers' own are ignored.
  Readers(const abi::Program &Program, const Options &Values,
          const Learned &Saved);

  /// One column for each input of the program, all of the same length.
  std::vector<Column> readTraining();
  std::vector<Column> readValidation();

  const Learned &learned() const { return Known; }

private:
  using Block = google::protobuf::RepeatedPtrField<abi::Reader>;

  std::vector<Column> readBlock(const Block &List, std::string_view Name);
  void read(const abi::Reader &Reader, std::vector<Column> &Columns);
  DataFile open(const abi::Reader &Reader) const;
  std::string vocabularyFor(const abi::Reader &Reader, const DataFile &File);

  const abi::Program &Program;
  const Options &Values;
  Learned Known;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_DATA_READERS_H
