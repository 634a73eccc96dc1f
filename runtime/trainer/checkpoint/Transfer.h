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

using ByteSink = std::function<void(std::span<const std::byte>)>;

/// The elements of \p Tensor that replica \p Rank holds, in bytes and without
/// padding. One that is not sharded counts as the first replica's.
uint64_t heldBytes(const abi::Tensor &Tensor, unsigned Rank);

/// Passes those to \p Sink on replica \p To, in pieces. It and replica \p Rank
/// call this. Throws, part of the way through, if a value is not finite.
void streamTensor(Executor &Exec, const abi::Tensor &Tensor, unsigned Rank,
                  unsigned To, const ByteSink &Sink);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CHECKPOINT_TRANSFER_H
