/// \file
/// The tensors behind one `--weights`, as they were published.

#ifndef INGOT_RUNTIME_CHECKPOINT_WEIGHTSOURCE_H
#define INGOT_RUNTIME_CHECKPOINT_WEIGHTSOURCE_H

#include "runtime/checkpoint/Safetensors.h"

#include <set>

namespace ingot::runtime {

/// Opens safetensors files by a path, URL or glob, by their JSON index, or by a
/// local folder that holds one or the other. Tensors come under the \p Wanted
/// names where they match those: as they are, as the metadata ties them, or
/// with one prefix more or less.
TensorFile openWeightSource(std::string Path,
                            const std::set<std::string> &Wanted);

/// Adds the tensors and notes of \p Later, which win.
void overlay(TensorFile &Earlier, TensorFile Later);

/// A line for each tensor that is not \p Wanted, or for each family of them
/// that differ only in a layer's number.
std::vector<std::string> describeUnused(const TensorFile &Source,
                                        const std::set<std::string> &Wanted);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CHECKPOINT_WEIGHTSOURCE_H
