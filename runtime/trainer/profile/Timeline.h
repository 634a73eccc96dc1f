/// \file
/// A command list with marks in it, and what lies between them.

#ifndef INGOT_RUNTIME_TRAINER_PROFILE_TIMELINE_H
#define INGOT_RUNTIME_TRAINER_PROFILE_TIMELINE_H

#include "runtime/engine/core/Device.h"

#include <vector>

namespace ingot::runtime::profile {

/// The time between two marks, which count from the list's first.
struct Stretch {
  enum Kind : uint8_t {
    Command,     ///< One launch, gemm or convolution.
    Commands,    ///< Any number of those.
    EarlierRuns, ///< Of a Loop, whose marks keep only its last turn.
    Wait,
    Collective, ///< Beside the others, from when it is asked for.
  };

  Kind What;
  uint32_t From, To;
  /// Of a Command or a Collective, in the list that the timeline was made from.
  const abi::Command *Source = nullptr;
  /// How often a step runs a Command.
  uint64_t Times = 1;
};

/// Its first mark precedes all commands, and its last follows them. The
/// stretches that are not of a Collective are in order, and fill the time
/// between the two.
class Timeline {
public:
  /// The marks' indices start at \p FirstMark. Unless it is \p Detailed, they
  /// only set the collectives apart. \p Plain must outlive it.
  Timeline(const abi::CommandList &Plain, uint32_t FirstMark, bool Detailed);

  const abi::CommandList &list() const { return Marked; }
  const std::vector<Stretch> &stretches() const { return Stretches; }
  bool isDetailed() const { return Detailed; }
  uint32_t firstMark() const { return FirstMark; }
  uint32_t marks() const { return Marks; }

private:
  using CommandRun = google::protobuf::RepeatedPtrField<abi::Command>;

  uint32_t mark(CommandRun &Out, bool OfCollective = false);
  /// Ends a stretch that began where the last one ended.
  void close(CommandRun &Out, Stretch::Kind What,
             const abi::Command *Source = nullptr, uint64_t Times = 1);
  void closeCommands(CommandRun &Out);
  void add(const abi::Command &Next, CommandRun &Out, uint64_t Times = 1);

  uint32_t FirstMark;
  bool Detailed;
  abi::CommandList Marked;
  std::vector<Stretch> Stretches;
  uint32_t Marks = 0;
  uint32_t LastEnd = 0;
  /// Whether there are commands that no stretch holds yet.
  bool Open = false;
};

} // namespace ingot::runtime::profile

#endif // INGOT_RUNTIME_TRAINER_PROFILE_TIMELINE_H
