#include "compiler/analysis/Lifetimes.h"

#include "compiler/analysis/Homes.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

Lifetimes findLifetimes(EntryOp Entry, const SymbolTable &Symbols) {
  DenseMap<Value, StringRef> Homes = findHomes(Entry);
  std::vector<Buffer> Buffers;
  DenseMap<Value, unsigned> BufferOf;
  unsigned Time = 0;
  for (auto Call : Entry.getOps<CallOp>()) {
    for (Value Input : Call.getInputs())
      if (auto Found = BufferOf.find(Input); Found != BufferOf.end())
        Buffers[Found->second].Last = Time;
    auto Routine = Symbols.lookup<RoutineOp>(Call.getRoutine());
    for (OpResult Result : Call.getResults()) {
      if (Homes.contains(Result))
        continue;
      if (auto Input = Routine.getOverwritten(Result.getResultNumber())) {
        unsigned Taken = BufferOf.at(Call.getInputs()[*Input]);
        BufferOf[Result] = Taken;
        continue;
      }
      BufferOf[Result] = Buffers.size();
      Buffers.push_back({bytesOf(Result), Time, Time});
    }
    if (!runsWithPrevious(Call->getNextNode()))
      ++Time;
  }
  return {std::move(Buffers), std::move(BufferOf)};
}

} // namespace ingot
