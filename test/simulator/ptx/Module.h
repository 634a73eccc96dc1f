/// \file
/// A PTX interpreter for tests. It is stricter than hardware: what PTX leaves
/// undefined is a fault here.

#ifndef INGOT_TEST_SIMULATOR_PTX_MODULE_H
#define INGOT_TEST_SIMULATOR_PTX_MODULE_H

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::ptx {

/// Text that is not PTX, or that uses what the interpreter does not know.
struct ParseError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something a kernel did wrong. The message names the kernel, the line of PTX,
/// the block, the thread and the cause.
struct Fault : std::runtime_error {
  enum class Kind {
    Launch, ///< A limit or the kernel's signature was broken; nothing ran.
    OutOfBounds,
    Misaligned,
    Uninitialized,
    Race,
    Divergence,
    Trap, ///< The trap instruction, or an operation with no defined result.
  };

  Fault(Kind Cause, const std::string &Message)
      : std::runtime_error(Message), Cause(Cause) {}

  Kind Cause;
};

/// One allocation of device memory.
struct Region {
  uint64_t Address = 0;
  uint64_t Size = 0;
  std::byte *Bytes = nullptr;
  /// A flag for each byte: 1 once it has been written, and 0 before. Kernels
  /// set flags as they store, and fault on loading a byte whose flag is 0. Null
  /// if every byte may be read.
  uint8_t *Written = nullptr;
};

/// The device's memory, which must stay as it is allocated during a launch.
class GlobalMemory {
public:
  /// The interpreter keeps the addresses from here up for shared and local
  /// memory and for a module's variables.
  static constexpr uint64_t AddressLimit = uint64_t(1) << 56;

  virtual ~GlobalMemory() = default;

  /// The allocation that holds the byte at \p Address, if there is one.
  virtual std::optional<Region> find(uint64_t Address) = 0;

  /// Hears of each load and store that passed the interpreter's checks.
  virtual void touch(uint64_t Address, uint32_t Size, bool Stores) {}
};

struct Dim3 {
  uint32_t X = 1, Y = 1, Z = 1;

  bool operator==(const Dim3 &) const = default;
};

/// Where a parameter lies in a launch's parameter bytes.
struct Parameter {
  uint32_t Offset = 0;
  uint32_t Size = 0;
};

struct Code;

struct Kernel {
  std::string Name;
  std::vector<Parameter> Parameters;
  uint32_t ParameterBytes = 0;
  uint32_t SharedBytes = 0;
  std::optional<Dim3> MaxThreads;      ///< .maxntid
  std::optional<Dim3> RequiredThreads; ///< .reqntid
  std::shared_ptr<const Code> Body;
};

struct Module {
  /// Decodes every kernel of \p Text, or throws ParseError.
  static Module parse(std::string_view Text);

  /// Null if there is no such kernel.
  const Kernel *find(std::string_view Name) const;

  std::string Target;   ///< As in "sm_80".
  unsigned Chip = 0;    ///< 80 for sm_80.
  unsigned Version = 0; ///< 78 for PTX 7.8.
  std::map<std::string, Kernel, std::less<>> Kernels;
};

/// A fragment in which each thread's first two elements change places, as if a
/// chip's layout were not the documented one: an operand of mma, or the result
/// of ldmatrix.
enum class Permuted : uint8_t { None, A, B, C, Loaded };

/// Throws a Fault of kind Launch unless a device would accept this shape.
void checkLaunch(const Kernel &K, Dim3 Grid, Dim3 Block);

/// Runs \p K to its end, or throws Fault. \p Seed picks the order of blocks and
/// of threads. Returns how many instructions ran.
uint64_t launch(const Kernel &K, Dim3 Grid, Dim3 Block,
                std::span<const std::byte> Parameters, GlobalMemory &Memory,
                uint64_t Seed, Permuted Fragment = Permuted::None,
                uint32_t DynamicShared = 0);

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_MODULE_H
