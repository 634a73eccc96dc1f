/// \file
/// Finds the PTX to run for what cuModuleLoadData is given.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_IMAGE_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_IMAGE_H

#include "test/simulator/libraries/common/Settings.h"
#include "test/simulator/ptx/Module.h"

namespace ingot::sim {

bool isCubin(const void *Image);

/// Refuses an image that the simulated chip and driver could not load. A cubin
/// cannot be interpreted, so the PTX that follows it in the executable's
/// embedded Program runs in its place.
ptx::Module loadImage(const void *Image, const Settings &Machine);

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_IMAGE_H
