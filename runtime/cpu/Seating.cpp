#include "runtime/cpu/Seating.h"

#include "runtime/cpu/Cores.h"

#include <sched.h>

#include <algorithm>
#include <utility>

namespace ingot::runtime {

Seating::Seating(std::span<std::thread> Workers) {
  std::vector<int> Cores = allowedCores();
  if (Cores.size() != Workers.size() + 1)
    return;
  CallerCore = Cores.front();
  for (std::thread &Worker : Workers) {
    Seats.push_back({Worker.native_handle(), Cores[Seats.size() + 1]});
    bindToCore(Seats.back().Worker, Seats.back().Core);
  }
}

void Seating::followCaller() {
  int Core = Seats.empty() ? CallerCore : ::sched_getcpu();
  if (Core == CallerCore)
    return;
  auto Taken = std::ranges::find(Seats, Core, &Seat::Core);
  if (Taken == Seats.end())
    return;
  std::swap(Taken->Core, CallerCore);
  bindToCore(Taken->Worker, Taken->Core);
}

} // namespace ingot::runtime
