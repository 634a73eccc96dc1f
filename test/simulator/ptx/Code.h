/// \file
/// A decoded kernel, and the state of a thread that runs it.

#ifndef INGOT_TEST_SIMULATOR_PTX_CODE_H
#define INGOT_TEST_SIMULATOR_PTX_CODE_H

#include "test/simulator/ptx/Module.h"

#include <array>
#include <bit>
#include <type_traits>
#include <utility>

namespace ingot::ptx {

class Memory;
struct Instruction;
struct Thread;

/// Runs one instruction on the registers \p R. Returns the next instruction, or
/// null once the thread waits or exits.
using Handler = const Instruction *(*)(const Instruction *I, uint64_t *R,
                                       Thread &T);

inline constexpr uint32_t WarpSize = 32;

enum class Rounding : uint8_t { Nearest, Zero, Down, Up };
enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };
enum class Space : uint8_t { Generic, Global, Shared, Local, Const, Param };

struct Instruction {
  Handler Run = nullptr;
  /// Slots of the register file, results first. Constants have slots too.
  std::array<uint32_t, 6> Op = {};
  /// Bytes to add to an address, or instructions to jump over.
  int64_t Offset = 0;
  uint32_t Line = 0;
  Rounding Round = Rounding::Nearest;
  bool Flush = false;        ///< .ftz
  bool Saturate = false;     ///< .sat
  bool NonCoherent = false;  ///< .nc
  bool ShortAddress = false; ///< The address is in a 32-bit register.
  uint8_t Variant = 0;       ///< Each handler gives it its own meaning.
};

/// The slots that every register file starts with.
enum Slot : uint32_t {
  SinkSlot,
  CarrySlot,
  LaneSlot,
  WarpSlot,
  ThreadSlots,
  BlockSlots = ThreadSlots + 3,
  BlockSizeSlots = BlockSlots + 3,
  GridSizeSlots = BlockSizeSlots + 3,
  FirstFreeSlot = GridSizeSlots + 3,
};

/// Variables lie this far apart, so that leaving one does not reach the next.
inline constexpr uint64_t VariableStride = uint64_t(1) << 24;

/// Where each space appears among generic addresses.
inline constexpr uint64_t WindowBytes = uint64_t(1) << 48;
inline constexpr uint64_t SharedWindow = GlobalMemory::AddressLimit;
inline constexpr uint64_t LocalWindow = SharedWindow + WindowBytes;
inline constexpr uint64_t TableWindow = LocalWindow + WindowBytes;

struct Variable {
  std::string Name;
  uint64_t Address =
      0; ///< In its own space, and no more aligned than declared.
  uint64_t Size = 0;
  uint64_t Offset = 0; ///< Of a local variable, in its thread's bytes.
  std::vector<std::byte> Contents; ///< Of a .global or .const table.
};

struct Code {
  std::vector<Instruction> Instructions;
  /// A fresh register file: constants, and junk in every other slot.
  std::vector<uint64_t> Registers;
  std::vector<Variable> Shared, Local, Tables;
  std::optional<size_t> Dynamic; ///< Which shared one a launch gives its size.
  uint64_t LocalBytes = 0;
};

/// A cp.async that its thread has not waited for.
struct PendingCopy {
  uint64_t Target;
  unsigned Size;
  std::array<std::byte, 16> Bytes;
};

/// What a thread needs between its start and its exit.
struct Frame {
  std::vector<uint64_t> Registers;
  std::vector<std::byte> Local;
  std::vector<uint8_t> LocalWritten;
  std::vector<PendingCopy> Copies = {};
  /// The row that the thread has read for its warp's ldmatrix.
  std::array<uint16_t, 8> MatrixRow = {};
};

struct Thread {
  enum class Status : uint8_t { Ready, AtBarrier, AtShuffle, AtMatrix, Exited };

  Status State = Status::Ready;
  uint32_t Index = 0; ///< In its block.
  Dim3 Position;
  /// The instruction to run next if ready, and otherwise the one run last.
  const Instruction *At = nullptr;
  Frame *Storage = nullptr;
  Memory *Spaces = nullptr;
};

/// A fault as a handler throws it, before its place is known.
struct Violation : Fault {
  using Fault::Fault;
};

/// A register's low bits as a \p T.
template <typename T>
T fromBits(uint64_t Bits) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>(uint32_t(Bits));
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<double>(Bits);
  else if constexpr (std::is_same_v<T, bool>)
    return Bits & 1;
  else
    return T(Bits);
}

/// Integers extend by their sign, as a register wider than its type needs.
template <typename T>
uint64_t toBits(T Value) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<uint32_t>(Value);
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<uint64_t>(Value);
  else
    return uint64_t(Value);
}

/// Calls \p Function on the sources of \p I, each read as its parameter's type.
template <typename Result, typename... Sources>
[[gnu::always_inline]] inline Result
callOnSources(Result (*Function)(Sources...), const Instruction *I,
              const uint64_t *R) {
  return [&]<size_t... N>(std::index_sequence<N...>) {
    return Function(fromBits<Sources>(R[I->Op[N + 1]])...);
  }(std::index_sequence_for<Sources...>());
}

/// The handler of an instruction whose one result is \p Function of its
/// sources.
template <auto Function>
const Instruction *apply(const Instruction *I, uint64_t *R, Thread &) {
  R[I->Op[0]] = toBits(callOnSources(+Function, I, R));
  return I + 1;
}

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_CODE_H
