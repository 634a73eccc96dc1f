#include "runtime/trainer/probe/Trail.h"

#include "runtime/abi/Names.h"
#include "runtime/support/Tensors.h"

#include <algorithm>

namespace ingot::runtime {
namespace {

/// One for each value of a kernel.
using Marks = std::vector<bool>;

/// The bytes whose last writer a walk backwards is still looking for.
class Wanted {
public:
  void add(const abi::Slice &Slice) { Slices.push_back(Slice); }

  /// Removes the bytes of \p Written, and tells whether any were wanted.
  bool take(const abi::Slice &Written) {
    std::vector<abi::Slice> Left;
    bool Any = false;
    for (const abi::Slice &Each : Slices) {
      auto Keep = [&](uint64_t From, uint64_t To) {
        if (From >= To)
          return;
        Left.push_back(Each);
        Left.back().set_offset(From);
        Left.back().set_bytes(To - From);
      };
      if (!overlap(Each, Written)) {
        Left.push_back(Each);
        continue;
      }
      Any = true;
      Keep(Each.offset(), Written.offset());
      Keep(endOf(Written), endOf(Each));
    }
    Slices = std::move(Left);
    return Any;
  }

  static bool overlap(const abi::Slice &One, const abi::Slice &Other) {
    return One.arena() == Other.arena() && One.offset() < endOf(Other) &&
           Other.offset() < endOf(One);
  }

private:
  static uint64_t endOf(const abi::Slice &Slice) {
    return Slice.offset() + Slice.bytes();
  }

  std::vector<abi::Slice> Slices;
};

} // namespace

/// Extends \p Reached to all that it is computed from, through values that
/// \p Passes.
static void spreadBack(const abi::ProbedKernel &Kernel, Marks &Reached,
                       auto Passes) {
  for (int Place = Kernel.values_size() - 1; Place >= 0; --Place)
    if (Reached[Place])
      for (uint32_t Operand : Kernel.values(Place).operands())
        Reached[Operand] = Reached[Operand] || Passes(Operand);
}

/// The results of \p Kernel that are \p Bad and that \p Sought wants, which
/// then wants their inputs instead.
static Marks stepBack(const abi::ProbedKernel &Kernel, const Marks &Bad,
                      Wanted &Sought) {
  Marks Results(Bad.size());
  for (int Place = 0; Place < Kernel.values_size(); ++Place) {
    const abi::ProbedValue &Value = Kernel.values(Place);
    Results[Place] = !Value.op().empty() && Value.has_stored() &&
                     Sought.take(Value.stored()) && Bad[Place];
  }
  Marks Reached = Results;
  spreadBack(Kernel, Reached, [](uint32_t) { return true; });
  for (int Place = 0; Place < Kernel.values_size(); ++Place)
    if (Kernel.values(Place).op().empty() && Reached[Place] && Bad[Place])
      Sought.add(Kernel.values(Place).stored());
  return Results;
}

/// Replays the step, and gives for each event its results that lie on a trail.
static std::vector<Marks> findTrails(Executor &Exec, Replay &Step) {
  std::vector<Marks> Found;
  for (const Replay::Event &Next : Step.events()) {
    Marks &Bad = Found.emplace_back();
    for (const ValueRange &Each : Step.run(Next, /*Within=*/false))
      Bad.push_back(Each.isBad());
  }

  Wanted Sought;
  Sought.add(Exec.tensor(abi::ROLE_REPORT, abi::report::GradNorm).slice());
  for (const abi::Mean &Mean : Exec.program().means())
    if (Mean.name().empty())
      Sought.add(Exec.tensor(abi::ROLE_REPORT, Mean.sum()).slice());
  for (size_t Time = Found.size(); Time-- > 0;) {
    const Replay::Event &Next = Step.events()[Time];
    const abi::Collective &Exchange = Next.Command->collective();
    if (Next.Kernel)
      Found[Time] = stepBack(*Next.Kernel, Found[Time], Sought);
    // An all-reduce is in place, and leaves every replica wanting the same.
    else if (Exchange.kind() != abi::Collective::ALL_REDUCE &&
             Exec.job().anyone(Sought.take(Exchange.target())))
      Sought.add(Exchange.source());
  }
  return Found;
}

namespace {

/// Which tensor from before the step each place holds, as the step goes on.
class Givens {
public:
  explicit Givens(const abi::Program &Program) {
    for (const abi::Tensor &Tensor : Program.tensors())
      // A copy in 16 bits has its parameter's name.
      if (const abi::Tensor *Own =
              Tensor.role() == abi::ROLE_SCRATCH
                  ? findTensor(Program, abi::ROLE_PARAMETER, Tensor.name())
                  : &Tensor;
          Own && Own->role() != abi::ROLE_REPORT)
        Places.emplace_back(&Tensor.slice(), Own);
  }

  const abi::Tensor *find(const abi::Slice &Slice) const {
    for (auto [Place, Tensor] : Places)
      if (Wanted::overlap(*Place, Slice))
        return Tensor;
    return nullptr;
  }

  /// A tensor that is gathered or copied is given there too, until that is
  /// reused.
  void follow(const Replay::Event &Done) {
    if (Done.Kernel) {
      for (const abi::ProbedValue &Value : Done.Kernel->values())
        if (!Value.op().empty())
          forget(Value.stored());
      return;
    }
    const abi::Collective &Exchange = Done.Command->collective();
    const abi::Tensor *Moved = find(Exchange.source());
    forget(Exchange.target());
    if (Moved && Exchange.target().arena() == abi::TEMPORARY)
      Places.emplace_back(&Exchange.target(), Moved);
  }

private:
  void forget(const abi::Slice &Written) {
    if (Written.arena() == abi::TEMPORARY)
      std::erase_if(Places, [&](const auto &Each) {
        return Wanted::overlap(*Each.first, Written);
      });
  }

  std::vector<std::pair<const abi::Slice *, const abi::Tensor *>> Places;
};

} // namespace

static void examine(const Givens &Held, const abi::ProbedKernel &Kernel,
                    const std::vector<ValueRange> &Ranges, Marks Reached,
                    Trail &Found) {
  spreadBack(Kernel, Reached,
             [&](uint32_t Place) { return Ranges[Place].isBad(); });
  for (int Place = 0; Place < Kernel.values_size() && !Found.Origin; ++Place) {
    if (!Reached[Place])
      continue;
    const abi::ProbedValue &Value = Kernel.values(Place);
    const abi::Tensor *Given =
        Value.op().empty() ? Held.find(Value.stored()) : nullptr;
    bool Stated = Given || Value.literal();
    // The kernel that wrote it has been examined.
    if (Value.op().empty() && !Stated)
      continue;
    ValueRange Operands;
    for (uint32_t Operand : Value.operands())
      Operands.add(Ranges[Operand]);
    bool MakesNaN = Ranges[Place].NaNs != 0 && Operands.NaNs == 0;
    if (MakesNaN || (!Stated && !Operands.isBad()))
      Found.Origin = {&Kernel, Place, Ranges, Given};
    else if (Stated && !Found.Infinity)
      Found.Infinity = {&Kernel, Place, Ranges, Given};
  }
}

Trail followTrail(Executor &Exec, Replay &Step) {
  std::vector<Marks> Trails = findTrails(Exec, Step);
  Trail Found;
  Givens Held(Exec.program());
  for (size_t Time = 0; Time < Trails.size(); ++Time) {
    const Replay::Event &Next = Step.events()[Time];
    bool OnTrail = std::ranges::count(Trails[Time], true) != 0;
    std::vector<ValueRange> Ranges = Step.run(Next, /*Within=*/OnTrail);
    if (OnTrail)
      examine(Held, *Next.Kernel, Ranges, Trails[Time], Found);
    Held.follow(Next);
    if (Exec.job().anyone(Found.Origin.has_value()))
      break;
  }
  return Found;
}

} // namespace ingot::runtime
