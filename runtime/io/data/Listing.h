/// \file
/// Finds the files that a program's readers name.

#ifndef INGOT_RUNTIME_IO_DATA_LISTING_H
#define INGOT_RUNTIME_IO_DATA_LISTING_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/PathOptions.h"
#include "runtime/io/data/Purpose.h"
#include "runtime/io/store/Store.h"

#include <map>

namespace ingot::runtime {

using ReaderBlock = google::protobuf::RepeatedPtrField<abi::Reader>;

class Listing {
public:
  Listing(const abi::Program &Program, const PathOptions &Values)
      : Program(Program), Values(Values) {}

  /// Its path, with the options' values.
  std::string patternOf(const abi::Reader &Reader) const;

  /// The files of a reader of training or validation data. A glob or a folder
  /// leaves out those that the other block takes, and says so.
  std::vector<Object> filesOf(const abi::Reader &Reader, Purpose For);

  /// Throws as filesOf() would if a local path of the training or validation
  /// data names nothing. It opens no file and asks no server.
  void checkLocalPaths();

private:
  const std::vector<Object> &list(const abi::Reader &Reader);

  const abi::Program &Program;
  const PathOptions &Values;
  std::map<const abi::Reader *, std::vector<Object>> Listed;
};

/// Runs \p Work, and adds to its error where \p Reader is in the model.
auto inReader(const abi::Reader &Reader, const auto &Work) {
  try {
    return Work();
  } catch (const Error &Failure) {
    throw Error("{}\n  in the reader at {}", Failure.what(), Reader.location());
  }
}

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_LISTING_H
