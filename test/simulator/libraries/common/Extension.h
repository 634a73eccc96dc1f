/// \file
/// The private way for the other stand-ins to put work on the driver's streams.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_EXTENSION_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_EXTENSION_H

#include "test/simulator/ptx/Module.h"

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace ingot::sim {

/// Device memory, as running work sees it. Each range must lie within one
/// allocation, or the work faults; \p What names the range in the message.
class DeviceView {
public:
  virtual ~DeviceView() = default;

  /// Checks the bounds and nothing else.
  virtual ptx::Region access(uint64_t Address, uint64_t Size, bool Stores,
                             const char *What) = 0;
  /// Also faults if some byte has never been written.
  virtual const std::byte *read(uint64_t Address, uint64_t Size,
                                const char *What) = 0;
  /// The caller must fill the whole range.
  virtual std::byte *write(uint64_t Address, uint64_t Size,
                           const char *What) = 0;
  /// A write that leaves nothing that may be read.
  virtual void clobber(uint64_t Address, uint64_t Size, const char *What) = 0;
};

struct LibraryWork {
  std::string Name;
  /// Where the statistics count it: under \c Kind, and under \c Variant in the
  /// table called \c Table.
  std::string Kind, Table, Variant;
  /// Runs later, and once for each launch if a graph captures it.
  std::function<void(DeviceView &)> Run;
};

} // namespace ingot::sim

extern "C" CUresult ingotSimEnqueue(CUstream Stream,
                                    const ingot::sim::LibraryWork *Library);

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_EXTENSION_H
