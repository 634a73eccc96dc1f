#include "runtime/trainer/profile/Timeline.h"

#include "runtime/engine/core/Unrolling.h"

#include <algorithm>
#include <utility>

namespace ingot::runtime::profile {

Timeline::Timeline(const abi::CommandList &Plain, uint32_t FirstMark,
                   bool Detailed)
    : FirstMark(FirstMark), Detailed(Detailed) {
  Marked.set_rows(Plain.rows());
  CommandRun &Out = *Marked.mutable_commands();
  mark(Out);
  for (const abi::Command &Next : Plain.commands())
    add(Next, Out);
  closeCommands(Out);
}

uint32_t Timeline::mark(CommandRun &Out, bool OfCollective) {
  abi::Mark &Added = *Out.Add()->mutable_mark();
  Added.set_index(FirstMark + Marks);
  Added.set_of_collective(OfCollective);
  return Marks++;
}

void Timeline::close(CommandRun &Out, Stretch::Kind What,
                     const abi::Command *Source, uint64_t Times) {
  Stretches.push_back({What, LastEnd, mark(Out), Source, Times});
  LastEnd = Stretches.back().To;
}

void Timeline::closeCommands(CommandRun &Out) {
  if (std::exchange(Open, false))
    close(Out, Stretch::Commands);
}

void Timeline::add(const abi::Command &Next, CommandRun &Out, uint64_t Times) {
  // A mark keeps only its last time, and the waits of all turns count.
  if (const abi::Loop &Turns = Next.loop();
      std::ranges::any_of(Turns.commands(), &abi::Command::has_wait) &&
      !turnsDiffer(Turns)) {
    for (uint64_t Turn = 0; Turn < Turns.times(); ++Turn) {
      abi::Loop &Once = *Out.Add()->mutable_loop();
      Once.set_times(1);
      for (const abi::Command &Inner : Turns.commands())
        add(Inner, *Once.mutable_commands(), Times);
    }
    return;
  }
  if (Next.has_loop() && Detailed) {
    abi::Loop &Loop = *Out.Add()->mutable_loop();
    Loop.set_times(Next.loop().times());
    CommandRun &Body = *Loop.mutable_commands();
    close(Body, Stretch::EarlierRuns);
    for (const abi::Command &Inner : Next.loop().commands())
      add(Inner, Body, Times * Loop.times());
    return;
  }
  if (Next.has_collective() || Next.has_wait())
    closeCommands(Out);
  *Out.Add() = Next;
  if (Next.has_collective())
    Stretches.push_back({Stretch::Collective, LastEnd,
                         mark(Out, /*OfCollective=*/true), &Next});
  else if (Next.has_wait())
    close(Out, Stretch::Wait);
  else if (Detailed)
    close(Out, Stretch::Command, &Next, Times);
  else
    Open = true;
}

} // namespace ingot::runtime::profile
