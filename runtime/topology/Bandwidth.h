/// \file
/// Times all-reduce between the replicas of a job.

#ifndef INGOT_RUNTIME_TOPOLOGY_BANDWIDTH_H
#define INGOT_RUNTIME_TOPOLOGY_BANDWIDTH_H

#include "runtime/core/Device.h"

#include <functional>
#include <memory>
#include <string>

namespace ingot::runtime {

using DeviceMaker =
    std::function<std::unique_ptr<Device>(const abi::Program &)>;

/// A table of time and bandwidth by message size, measured on a device of
/// \p Model's kind just as a step would use it. Every replica must call this.
/// Throws if \p Model has only one.
std::string measureAllReduce(const abi::Program &Model,
                             const DeviceMaker &MakeDevice);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TOPOLOGY_BANDWIDTH_H
