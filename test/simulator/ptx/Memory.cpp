#include "test/simulator/ptx/Memory.h"

#include <algorithm>
#include <sstream>

namespace ingot::ptx {

void Access::fail(Fault::Kind Cause, const std::string &Problem) const {
  constexpr std::array Names = {"generic", "global", "shared",
                                "local",   "const",  "param"};
  std::ostringstream Text;
  Text << Names[size_t(Home)] << (Writes ? " store" : " load") << " of " << Size
       << " bytes at 0x" << std::hex << Address << ' ' << Problem;
  throw Violation(Cause, Text.str());
}

Memory::Memory(const Code &Body, std::span<const std::byte> Parameters,
               GlobalMemory &Device, uint32_t BlockThreads,
               uint32_t DynamicBytes)
    : Body(Body), Parameters(Parameters), Device(Device),
      BlockThreads(BlockThreads), SharedVariables(Body.Shared) {
  if (Body.Dynamic)
    SharedVariables[*Body.Dynamic].Size = DynamicBytes;
  size_t Total = 0;
  for (const Variable &V : SharedVariables)
    Total += V.Size;
  SharedBytes.resize(Total);
  SharedWritten.resize(Total);
  size_t Offset = 0;
  for (const Variable &V : SharedVariables) {
    Shared.emplace_back(Region{V.Address, V.Size, SharedBytes.data() + Offset,
                               SharedWritten.data() + Offset});
    Offset += V.Size;
  }
}

void Memory::startBlock() {
  passBarrier();
  Time.BlockStart = Time.PhaseStart;
  std::ranges::fill(SharedWritten, 0);
}

void Memory::passBarrier() {
  if (Time.PhaseStart > UINT32_MAX - 4 * BlockThreads)
    throw std::length_error("the launch is too long to simulate");
  Time.PhaseStart += 2 * BlockThreads;
}

void Memory::reserve(Access A, const Thread &T) {
  std::array<std::byte, 16> Junk = {};
  transfer(A, T, Junk.data());
  Area &Place = Shared[variableAt(A, A.Address, SharedVariables)];
  std::fill_n(Place.Written + (A.Address - Place.Address), A.Size, 0);
}

void Memory::transferUncontested(Access A, const Thread &T, void *Data) const {
  if (A.Home == Space::Local) {
    const Variable &V = Body.Local[variableAt(A, A.Address, Body.Local)];
    uint64_t Offset = V.Offset + A.Address - V.Address;
    copy(A, &T.Storage->Local[Offset], &T.Storage->LocalWritten[Offset], Data);
    return;
  }
  uint64_t Address = A.Address - TableWindow;
  const Variable &V = Body.Tables[variableAt(A, Address, Body.Tables)];
  if (A.Writes)
    A.fail(Fault::Kind::OutOfBounds, "is in the read-only table " + V.Name);
  std::memcpy(Data, &V.Contents[Address - V.Address], A.Size);
}

Memory::Area &Memory::findAllocation(Access A) {
  std::optional<Region> Found;
  if (A.Address < GlobalMemory::AddressLimit)
    Found = Device.find(A.Address);
  if (!Found)
    outside(A, "every allocation");
  if (A.Address + A.Size > Found->Address + Found->Size)
    outside(A, "its allocation");
  return Allocations.emplace_back(*Found);
}

void Memory::misaligned(Access A) {
  A.fail(Fault::Kind::Misaligned, "is misaligned");
}

void Memory::uninitialized(Access A) {
  A.fail(Fault::Kind::Uninitialized, "reads uninitialized memory");
}

void Memory::outside(Access A, const char *What) {
  A.fail(Fault::Kind::OutOfBounds, std::string("is out of bounds of ") + What);
}

void Memory::outside(Access A, const Variable &V) {
  A.fail(Fault::Kind::OutOfBounds,
         "is out of bounds of " + V.Name + ": offset " +
             std::to_string(int64_t(A.Address % WindowBytes - V.Address)) +
             " in " + std::to_string(V.Size) + " bytes");
}

void Memory::race(Access A, Visit V, Conflict C) const {
  if (!V.races(C.Other) && A.NonCoherent)
    A.fail(Fault::Kind::Race, "is .nc, but this launch wrote there");
  std::string Other =
      C.Other < Time.BlockStart ? "another block"
      : C.Other / 2 == V.Self / 2
          ? "another thread"
          : "thread " + std::to_string((C.Other - Time.PhaseStart) / 2);
  A.fail(Fault::Kind::Race, std::string("races with a ") +
                                (C.Wrote ? "store" : "load") + " by " + Other);
}

} // namespace ingot::ptx
