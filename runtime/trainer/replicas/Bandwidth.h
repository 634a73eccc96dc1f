/// \file
/// Times all-reduce between the replicas of a job.

#ifndef INGOT_RUNTIME_TRAINER_REPLICAS_BANDWIDTH_H
#define INGOT_RUNTIME_TRAINER_REPLICAS_BANDWIDTH_H

#include "runtime/engine/core/Device.h"

#include <string>

namespace ingot::runtime {

/// A table of time and bandwidth by message size, measured on a device of
/// \p Model's kind just as a step would use it. Every replica must call this.
/// Throws if \p Model has only one.
std::string measureAllReduce(const abi::Program &Model,
                             const DeviceMaker &MakeDevice);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_REPLICAS_BANDWIDTH_H
