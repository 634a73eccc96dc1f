/// \file
/// The safetensors format, and moving tensors between it and a device.

#ifndef INGOT_RUNTIME_CHECKPOINT_SAFETENSORS_H
#define INGOT_RUNTIME_CHECKPOINT_SAFETENSORS_H

#include "runtime/abi/program.pb.h"
#include "runtime/core/Executor.h"
#include "runtime/support/DataType.h"
#include "runtime/support/File.h"

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ingot::runtime {

using Metadata = std::map<std::string, std::string>;

struct StoredTensor {
  std::string Path;             ///< Of the file that holds it.
  std::string TypeName;         ///< In lower case.
  std::optional<DataType> Type; ///< Nothing for a type that Ingot cannot read.
  std::vector<int64_t> Shape;
  SharedBytes Elements;

  /// "f32[10, 256]".
  std::string describeType() const;
};

struct TensorFile {
  std::map<std::string, StoredTensor> Tensors;
  Metadata Notes;
};

/// Checks that every tensor lies within \p Content and has its shape's size.
TensorFile parseSafetensors(const SharedBytes &Content,
                            const std::string &Path);

/// The file of each tensor, from the JSON index of a sharded set.
std::map<std::string, std::string> parseIndex(const SharedBytes &Content,
                                              const std::string &Path);

/// Copies \p From, of the same shape, into \p To, and converts its type. Throws
/// if a value is not finite or, for integers, does not fit. Here and in
/// writing, only model state may hold infinities. Every replica calls it, and
/// gets the first one's \p From, or its own share of that.
void uploadTensor(Executor &Exec, const abi::Tensor &To,
                  const StoredTensor &From);

/// The program's tensors, by the names they are to have in a file.
using TensorNames = std::map<std::string, const abi::Tensor *>;
using ByteSink = std::function<void(std::span<const std::byte>)>;

/// Streams a file to \p Sink. Throws, part of the way through, if a value is
/// not finite. If any tensor is sharded, this is the first replica, and the
/// others are in sendShares().
void writeSafetensors(Executor &Exec, const TensorNames &Tensors,
                      const Metadata &Notes, const ByteSink &Sink);
void sendShares(Executor &Exec, const TensorNames &Tensors);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CHECKPOINT_SAFETENSORS_H
