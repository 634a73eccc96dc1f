/// \file
/// Saves compiled graphs for Replay.cpp to run on another machine.

#ifndef INGOT_TEST_CONFORMANCE_RECORDER_H
#define INGOT_TEST_CONFORMANCE_RECORDER_H

#include "runtime/abi/Kernel.h"
#include "test/conformance/Graph.h"

#include <filesystem>

namespace ingot::conformance {

/// Writes a Recording into \p Folder, named after the current test.
void record(const std::filesystem::path &Folder, const Graph &G,
            const abi::Image &Image, const reference::Globals &Want);

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_RECORDER_H
