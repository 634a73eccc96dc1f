#include "compiler/driver/Target.h"

#include "compiler/codegen/cuda/Toolkit.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace ingot {

static constexpr std::array Known{75U, 80U,  86U,  87U,  88U,  89U,
                                  90U, 100U, 103U, 110U, 120U, 121U};

Expected<CompileOptions> parseTarget(StringRef Target) {
  if (Target == "cpu")
    return CompileOptions();
  // The first of each generation, whose code the others of it run too.
  if (Target == "cuda")
    return CompileOptions{.Chips = {80, 90, 100, 120}, .AnyChips = true};
  StringRef Names = Target;
  if (!Names.consume_front("cuda:"))
    return createStringError("there is no target '" + Target +
                             "'; there are cpu and cuda");
  SmallVector<StringRef> Named;
  Names.split(Named, ',');
  std::set<unsigned> Chips;
  for (StringRef Name : Named) {
    unsigned Chip = 0;
    if (!Name.starts_with("sm_") || Name.drop_front(3).getAsInteger(10, Chip) ||
        !is_contained(Known, Chip))
      return createStringError(
          formatv("there is no chip '{0}'; there are sm_{1:$[, sm_]}", Name,
                  make_range(Known.begin(), Known.end())));
    Chips.insert(Chip);
  }
  return CompileOptions{.Chips = {Chips.begin(), Chips.end()}};
}

std::string spellTarget(const CompileOptions &Options) {
  if (Options.Chips.empty())
    return "cpu";
  return formatv("cuda:sm_{0:$[,sm_]}", iterator_range(Options.Chips));
}

void fitChipsTo(CompileOptions &Options, ArrayRef<unsigned> Cards) {
  if (!Options.AnyChips)
    return;
  // A missing toolkit is reported when the kernels are assembled.
  std::optional<cuda::Toolkit> Tools =
      expectedToOptional(cuda::Toolkit::find());
  if (!Tools)
    return;
  std::set<unsigned> Chips;
  for (unsigned Card : std::set(Cards.begin(), Cards.end())) {
    // The driver compiles the PTX for a card that is newer than the toolkit.
    auto Newest = find_if(reverse(Known), [&](unsigned Chip) {
      return Chip <= Card && Tools->knows(Chip);
    });
    Chips.insert(Newest == Known.rend() ? Known.front() : *Newest);
  }
  Options.Chips.assign(Chips.begin(), Chips.end());
}

} // namespace ingot
