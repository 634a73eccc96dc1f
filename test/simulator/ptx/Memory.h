/// \file
/// The address spaces of one launch, and the checks on every access.

#ifndef INGOT_TEST_SIMULATOR_PTX_MEMORY_H
#define INGOT_TEST_SIMULATOR_PTX_MEMORY_H

#include "test/simulator/ptx/Code.h"
#include "test/simulator/ptx/Races.h"

#include <cstring>

namespace ingot::ptx {

/// A load or a store, of a power of two bytes.
struct Access {
  Space Home;
  uint64_t Address;
  unsigned Size;
  bool Writes;
  bool NonCoherent;

  /// Throws a Violation that describes this access and then \p Problem.
  [[noreturn]] void fail(Fault::Kind Cause, const std::string &Problem) const;
};

class Memory {
public:
  Memory(const Code &Body, std::span<const std::byte> Parameters,
         GlobalMemory &Device, uint32_t BlockThreads, uint32_t DynamicBytes);

  /// Forgets what shared memory holds.
  void startBlock();
  /// Orders the block's accesses so far before those to come.
  void passBarrier();

  /// Copies to or from \p Data. It is inlined where all of \p A but the address
  /// is constant.
  [[gnu::always_inline]] void transfer(Access A, const Thread &T, void *Data) {
    if (A.Address % A.Size != 0)
      misaligned(A);
    if (A.Home == Space::Generic)
      resolveGeneric(A);
    if (A.Home == Space::Param) {
      if (A.Address >= Parameters.size() ||
          A.Size > Parameters.size() - A.Address)
        outside(A, "the parameters");
      std::memcpy(Data, &Parameters[A.Address], A.Size);
    } else if (A.Home == Space::Shared) {
      transferContested(A, T, Shared[variableAt(A, A.Address, SharedVariables)],
                        Data);
    } else if (A.Home == Space::Global && A.Address < TableWindow) {
      transferContested(A, T, allocationAt(A), Data);
      Device.touch(A.Address, A.Size, A.Writes);
    } else {
      transferUncontested(A, T, Data);
    }
  }

  /// Counts as a store to shared memory, but leaves the bytes unwritten.
  void reserve(Access A, const Thread &T);

private:
  /// Memory that several threads can write.
  struct Area : Region {
    explicit Area(const Region &R)
        : Region(R), Accesses(R.Address % 16 + R.Size) {}

    History Accesses;
  };

  static void resolveGeneric(Access &A) {
    A.Home = Space::Global;
    if (A.Address >= SharedWindow && A.Address < TableWindow) {
      A.Home = A.Address < LocalWindow ? Space::Shared : Space::Local;
      A.Address %= WindowBytes;
    }
  }

  static size_t variableAt(Access A, uint64_t Address,
                           const std::vector<Variable> &Variables) {
    uint64_t Index = Address / VariableStride - 1;
    if (Index >= Variables.size())
      outside(A, "every variable");
    const Variable &V = Variables[Index];
    if (Address < V.Address || Address + A.Size > V.Address + V.Size)
      outside(A, V);
    return Index;
  }

  [[gnu::always_inline]] Area &allocationAt(Access A) {
    for (Area &Known : Allocations)
      if (A.Address >= Known.Address &&
          A.Address + A.Size <= Known.Address + Known.Size)
        return Known;
    return findAllocation(A);
  }

  /// Copies, and sets or checks the flags \p Written if there are any.
  [[gnu::always_inline]] static void copy(Access A, std::byte *Bytes,
                                          uint8_t *Written, void *Data) {
    static constexpr std::array<uint8_t, 16> Ones = {1, 1, 1, 1, 1, 1, 1, 1,
                                                     1, 1, 1, 1, 1, 1, 1, 1};
    if (Written && A.Writes)
      std::memset(Written, 1, A.Size);
    else if (Written && std::memcmp(Written, Ones.data(), A.Size) != 0)
      uninitialized(A);
    std::memcpy(A.Writes ? Bytes : Data, A.Writes ? Data : Bytes, A.Size);
  }

  [[gnu::always_inline]] void transferContested(Access A, const Thread &T,
                                                Area &Place, void *Data) {
    uint64_t Offset = A.Address - Place.Address;
    std::byte *Bytes = Place.Bytes + Offset;
    bool IsGlobal = A.Home == Space::Global;
    Visit V{.Self = Time.stamp(T.Index),
            .OrderedFrom = IsGlobal ? Time.BlockStart : 0,
            .OrderedTo = Time.PhaseStart,
            .Writes = A.Writes,
            .Repeats =
                IsGlobal && A.Writes && std::memcmp(Bytes, Data, A.Size) == 0,
            .NonCoherent = A.NonCoherent};
    // Cells follow the words of the address space, however the area is aligned.
    if (Conflict C = Place.Accesses.record(A.Address - Place.Address / 16 * 16,
                                           A.Size, V);
        C.Other)
      race(A, V, C);
    copy(A, Bytes, Place.Written ? Place.Written + Offset : nullptr, Data);
  }

  void transferUncontested(Access A, const Thread &T, void *Data) const;
  Area &findAllocation(Access A);

  [[noreturn]] static void misaligned(Access A);
  [[noreturn]] static void uninitialized(Access A);
  [[noreturn]] static void outside(Access A, const char *What);
  [[noreturn]] static void outside(Access A, const Variable &V);
  [[noreturn]] void race(Access A, Visit V, Conflict C) const;

  const Code &Body;
  std::span<const std::byte> Parameters;
  GlobalMemory &Device;
  uint32_t BlockThreads;
  Clock Time;
  std::vector<Variable> SharedVariables;
  std::vector<Area> Allocations, Shared;
  std::vector<std::byte> SharedBytes;
  std::vector<uint8_t> SharedWritten;
};

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_MEMORY_H
