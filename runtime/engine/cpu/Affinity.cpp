#include "runtime/engine/cpu/Affinity.h"

#include "runtime/support/Cores.h"

#include <sched.h>

#include <algorithm>
#include <utility>

namespace ingot::runtime {

Affinity::Affinity(std::span<std::thread> Workers) {
  std::vector<int> Cores = allowedCores();
  if (Cores.size() != Workers.size() + 1)
    return;
  CallerCore = Cores.front();
  for (std::thread &Worker : Workers) {
    Bindings.push_back({Worker.native_handle(), Cores[Bindings.size() + 1]});
    bindToCore(Bindings.back().Worker, Bindings.back().Core);
  }
}

void Affinity::followCaller() {
  int Core = Bindings.empty() ? CallerCore : ::sched_getcpu();
  if (Core == CallerCore)
    return;
  auto Taken = std::ranges::find(Bindings, Core, &Binding::Core);
  if (Taken == Bindings.end())
    return;
  std::swap(Taken->Core, CallerCore);
  bindToCore(Taken->Worker, Taken->Core);
}

} // namespace ingot::runtime
