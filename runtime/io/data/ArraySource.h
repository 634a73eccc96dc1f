/// \file
/// The readers idx(), npy(), tokens() and chars().

#ifndef INGOT_RUNTIME_IO_DATA_ARRAYSOURCE_H
#define INGOT_RUNTIME_IO_DATA_ARRAYSOURCE_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/formats/Array.h"

namespace ingot::runtime {

/// An input that a reader fills, and how far its window is from the first's.
struct Target {
  const abi::Tensor *Input;
  uint64_t Shift = 0;
};

using ArrayParser = Array (*)(const DataFile &);

/// These sources have a result for each target. With a \p Unit, samples are
/// windows of ids. Of a set on a server, only headers are fetched now.
std::shared_ptr<Shards> openArrays(std::vector<Object> Files, ArrayParser Parse,
                                   std::string_view Unit,
                                   const std::vector<Target> &Targets);
/// Learns the \p Vocabulary if it is empty.
std::shared_ptr<Shards> openChars(std::vector<Object> Files,
                                  std::string &Vocabulary,
                                  const std::vector<Target> &Targets);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_ARRAYSOURCE_H
