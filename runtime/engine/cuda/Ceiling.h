/// \file
/// Measures how fast a GPU can go.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_CEILING_H
#define INGOT_RUNTIME_ENGINE_CUDA_CEILING_H

#include "runtime/engine/core/Device.h"
#include "runtime/engine/cuda/Blas.h"

#include <optional>

namespace ingot::runtime::cuda {

/// The types of the gemm that does most of a training step's arithmetic, and
/// nothing else of it. Nothing if the step has no gemm.
std::optional<abi::Gemm> findMainGemm(const abi::Program &Program);

/// The FLOP/s of a large square matmul with the types of \p Like. This and the
/// next take memory of their own, and give 0 if too little is free.
double measureFlops(const Driver &Cu, const Gpu &Card, const Blas &Lt,
                    const abi::Gemm &Like, Stream Queue);

/// The bytes loaded and stored in a second of a large copy.
double measureTraffic(const Driver &Cu, const Gpu &Card, Stream Queue);

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_CEILING_H
