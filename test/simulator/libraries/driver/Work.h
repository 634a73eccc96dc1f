/// \file
/// What a stream or a graph holds: one copy, kernel or library call.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_WORK_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_WORK_H

#include "test/simulator/libraries/common/Extension.h"
#include "test/simulator/libraries/driver/Footprint.h"
#include "test/simulator/libraries/driver/Memory.h"

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace ingot::sim {

/// One run of some work: its checked access to memory, and what it touched.
class Execution final : public DeviceView, public ptx::GlobalMemory {
public:
  /// Only a \p Watched run keeps a footprint.
  Execution(const DeviceMemory &Memory, const std::string &Name, uint64_t Seed,
            bool Watched)
      : Memory(Memory), Name(Name), Seed(Seed), Watched(Watched) {}

  uint64_t seed() const { return Seed; }

  ptx::Region access(uint64_t Address, uint64_t Size, bool Stores,
                     const char *What) override;
  const std::byte *read(uint64_t Address, uint64_t Size,
                        const char *What) override;
  std::byte *write(uint64_t Address, uint64_t Size, const char *What) override;
  void clobber(uint64_t Address, uint64_t Size, const char *What) override;

  std::optional<ptx::Region> find(uint64_t Address) override {
    return Memory.find(Address);
  }
  void touch(uint64_t Address, uint32_t Size, bool Stores) override {
    if (Watched)
      Log.add(Address, Size, Stores);
  }

  /// Adds all that the run has touched to \p Declared.
  Footprint footprint(Footprint Declared) const;
  /// The bytes that it read and that it wrote, apart from workspaces.
  uint64_t countMoved() const { return footprint({}).countBytes() - Clobbered; }

private:
  struct Access {
    uint64_t Address, Size;
    bool Stores;
  };

  const DeviceMemory &Memory;
  const std::string &Name;
  uint64_t Seed;
  bool Watched;
  std::vector<Access> Accesses;
  AccessLog Log;
  uint64_t Clobbered = 0;
};

/// The host's end of a copy to or from pinned memory.
struct PinnedEnd {
  std::shared_ptr<PinnedBlock> Block;
  std::span<std::byte> Bytes;
  bool IsTarget = false;
};

struct Work {
  std::string Name;
  std::function<void(Execution &)> Run;
  /// What it is known to touch before it runs; normalized.
  Footprint Declared = {};
  std::optional<PinnedEnd> Pinned = {};
  /// As in LibraryWork. \c Kind is empty for a copy, which is not counted.
  std::string Kind = {}, Table = {}, Variant = {};
};

using SharedWork = std::shared_ptr<const Work>;

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_WORK_H
