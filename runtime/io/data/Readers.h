/// \file
/// Runs the readers of a `data` block.

#ifndef INGOT_RUNTIME_IO_DATA_READERS_H
#define INGOT_RUNTIME_IO_DATA_READERS_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Coding.h"
#include "runtime/io/data/Column.h"
#include "runtime/io/data/PathOptions.h"
#include "runtime/io/data/Purpose.h"
#include "runtime/io/store/Store.h"

#include <string>
#include <vector>

namespace ingot::runtime {

class Readers {
public:
  /// What \p Saved holds is used rather than learned again. Keys that are not
  /// the readers' own are ignored. With \p MayRelearn, training data that has
  /// other classes or categories replaces the saved ones.
  Readers(const abi::Program &Program, const PathOptions &Values,
          const Learned &Saved, bool MayRelearn = false);

  /// One column for each input of the program, all of the same length.
  std::vector<Column> readTraining();
  std::vector<Column> readValidation();

  /// The samples to predict from in \p Path, in file order: an NPY or IDX array
  /// of the input's values, or what its training reader reads. Text and tokens
  /// give windows that do not overlap. Learns nothing, and drops no row.
  Column readInput(std::string_view Input, const std::string &Path);

  /// Throws as reading would if a local path of the training or validation data
  /// names nothing. It opens no file and asks no server.
  void checkLocalPaths() const;

  const Learned &learned() const { return Known; }

private:
  using Block = google::protobuf::RepeatedPtrField<abi::Reader>;

  struct Location {
    std::string Pattern;
    /// Says which options would move it.
    std::string Hint;
  };

  std::vector<Column> readBlock(const Block &List, Purpose For);
  Location locate(const abi::Reader &Reader) const;
  const abi::Tensor *inputOf(const abi::Reader &Reader, int Result) const;
  /// Any reader but csv(). \p Only, if given, is the one input to fill.
  std::vector<Column> read(const abi::Reader &Reader, const Location &Where,
                           Purpose For, const abi::Tensor *Only = nullptr);
  /// All the csv() of \p List that have the path of \p First.
  std::vector<Column> readTables(const Block &List, const abi::Reader &First,
                                 Purpose For);
  bool needsTeaching(const abi::Reader &Reader) const;

  const abi::Program &Program;
  const PathOptions &Values;
  Learned Known;
  bool MayRelearn;
  bool Taught = false;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_READERS_H
