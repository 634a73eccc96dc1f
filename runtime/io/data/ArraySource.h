/// \file
/// The readers idx(), npy(), tokens() and chars().

#ifndef INGOT_RUNTIME_IO_DATA_ARRAYSOURCE_H
#define INGOT_RUNTIME_IO_DATA_ARRAYSOURCE_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Shards.h"

namespace ingot::runtime {

/// How the files of a reader become arrays.
struct ArrayFormat {
  /// That of idx(), npy() or tokens().
  static ArrayFormat of(const abi::Reader &Reader);

  std::function<Array(const DataFile &)> Parse;
  /// The array to take from an NPZ file.
  std::string Key = {};
  /// If set, samples are windows of ids.
  std::string_view Unit = {};
};

/// These sources have a result for each target. Of a set on a server, only the
/// headers are fetched now, as they are of a lone file that exceeds the cache.
std::shared_ptr<Shards> openArrays(std::vector<Object> Files,
                                   const ArrayFormat &Format,
                                   const std::vector<Target> &Targets);
/// Learns the \p Vocabulary if it is empty.
std::shared_ptr<Shards> openChars(std::vector<Object> Files,
                                  const std::string &Encoding,
                                  std::string &Vocabulary,
                                  const std::vector<Target> &Targets);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_ARRAYSOURCE_H
