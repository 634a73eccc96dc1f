#include "runtime/trainer/replicas/Agreement.h"

#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/trainer/checkpoint/Weights.h"

#include <algorithm>

namespace ingot::runtime {

/// The first replica that differs from replica 0, or 0 if none does.
template <typename T>
static size_t findOdd(const std::vector<T> &All) {
  auto Odd =
      std::ranges::find_if(All, [&](const T &Own) { return Own != All[0]; });
  return Odd == All.end() ? 0 : Odd - All.begin();
}

// The Program alone would miss a difference inside a kernel.
void checkSameExecutable(Communicator &Job) {
  if (size_t Odd = findOdd(Job.gather(hashOf(readFile("/proc/self/exe")))))
    throw Error("replicas 0 and {} were built from different programs; build "
                "the model once, and copy that executable to every host",
                Odd);
}

void checkSameFlags(Communicator &Job, const std::string &Own) {
  std::vector<std::string> All = Job.gatherText(Own);
  if (size_t Odd = findOdd(All))
    throw Error("the replicas were given different flags:\n  replica 0: {}\n  "
                "replica {}: {}",
                All[0], Odd, All[Odd]);
}

void checkSameSamples(Communicator &Job, const Dataset &Set,
                      std::string_view Use) {
  if (Job.place().Size == 1)
    return;
  std::vector<uint64_t> Sizes = Job.gather(Set.Size);
  for (const Column &Source : Set.Columns) {
    std::vector<Stamp> All = Job.gather(Source.source().wholeStamp());
    std::vector<bool> Agrees(All.size());
    for (size_t Rank = 0; Rank < All.size(); ++Rank)
      Agrees[Rank] = All[Rank].matches(All[0]) && Sizes[Rank] == Sizes[0];
    size_t Odd = findOdd(Agrees);
    if (Odd == 0)
      continue;
    std::vector<std::string> Files = Job.gatherText(
        fmt::format("'{}', of length {}", Source.path(), Source.length()));
    throw Error("the replicas see different {} data for input '{}':\n  replica "
                "0 reads {}\n  replica {} reads {}, with other contents",
                Use, Source.input().name(), Files[0], Odd, Files[Odd]);
  }
}

static uint64_t hashOf(Executor &Exec, const abi::Slice &Slice) {
  constexpr uint64_t ChunkBytes = 1 << 18;
  Hasher Hash;
  std::vector<std::byte> Chunk;
  for (uint64_t At = 0; At < Slice.bytes(); At += ChunkBytes) {
    Chunk.resize(std::min(ChunkBytes, Slice.bytes() - At));
    Exec.device().download(Slice.arena(), Slice.offset() + At, Chunk);
    Hash.add(Chunk);
  }
  return Hash.digest();
}

void checkSameWeights(Executor &Exec) {
  if (Exec.job().place().Size == 1)
    return;
  for (const abi::Tensor &Tensor : Exec.program().tensors()) {
    if (!isWeight(Tensor) || Tensor.sharded())
      continue;
    if (size_t Odd = findOdd(Exec.job().gather(hashOf(Exec, Tensor.slice()))))
      throw Error("replicas 0 and {} have drifted apart: they hold different "
                  "values of '{}'; suspect faulty or unlike hardware",
                  Odd, Tensor.name());
  }
}

} // namespace ingot::runtime
