/// \file
/// Moves tensors between safetensors files and the replicas' devices.

#ifndef INGOT_RUNTIME_TRAINER_CHECKPOINT_TRANSFER_H
#define INGOT_RUNTIME_TRAINER_CHECKPOINT_TRANSFER_H

#include "runtime/engine/core/Executor.h"
#include "runtime/io/formats/Safetensors.h"

#include <functional>

namespace ingot::runtime {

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

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_TRANSFER_H
