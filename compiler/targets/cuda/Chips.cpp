#include "compiler/targets/cuda/Chips.h"

#include "compiler/targets/cuda/Toolkit.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace ingot::cuda {

static constexpr std::array Known{75U, 80U,  86U,  87U,  88U,  89U,
                                  90U, 100U, 103U, 110U, 120U, 121U};

Expected<std::vector<unsigned>> parseChips(StringRef Names) {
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
  return std::vector(Chips.begin(), Chips.end());
}

std::optional<std::vector<unsigned>> chooseChips(ArrayRef<unsigned> Installed) {
  std::optional<Toolkit> Tools = expectedToOptional(Toolkit::find());
  if (!Tools)
    return std::nullopt;
  std::set<unsigned> Chips;
  for (unsigned Own : std::set(Installed.begin(), Installed.end())) {
    // The driver compiles the PTX for a card that is newer than the toolkit.
    auto Newest = find_if(reverse(Known), [&](unsigned Chip) {
      return Chip <= Own && Tools->knows(Chip);
    });
    Chips.insert(Newest == Known.rend() ? Known.front() : *Newest);
  }
  return std::vector(Chips.begin(), Chips.end());
}

Multiprocessor Multiprocessor::of(unsigned Chip) {
  switch (Chip) {
  case 75:
    return {1024, 64 << 10};
  case 80:
    return {2048, 164 << 10};
  case 87:
    return {1536, 164 << 10};
  case 90:
  case 100:
  case 103:
    return {2048, 228 << 10};
  default:
    return {1536, 100 << 10};
  }
}

int64_t findSharedBudget(ArrayRef<unsigned> Chips) {
  constexpr int64_t Always = 48 << 10, Reserved = 1 << 10;
  int64_t Bytes = Multiprocessor::of(86).SharedBytes;
  for (unsigned Chip : Chips)
    Bytes = std::min(Bytes, Multiprocessor::of(Chip).SharedBytes / 2);
  return std::max(Bytes - Reserved, Always);
}

// The sizes are the totals that nvidia-smi gives, with ECC as it is shipped.
ArrayRef<Card> listCards() {
  constexpr int64_t MiB = 1 << 20;
  static constexpr auto Cards = std::to_array<Card>({
      {"t4", 75, 15360 * MiB},
      {"a10", 86, 23028 * MiB},
      {"l4", 89, 23034 * MiB},
      {"rtx4090", 89, 24564 * MiB},
      {"rtx3090", 86, 24576 * MiB},
      {"rtx5090", 120, 32607 * MiB},
      {"a100-40gb", 80, 40960 * MiB},
      {"l40s", 89, 46068 * MiB},
      {"a6000", 86, 49140 * MiB},
      {"h100", 90, 81559 * MiB},
      {"a100-80gb", 80, 81920 * MiB},
      {"h200", 90, 143771 * MiB},
      {"b200", 100, 183359 * MiB},
  });
  return Cards;
}

} // namespace ingot::cuda
