#include "runtime/trainer/profile/Profile.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>

namespace ingot::runtime::profile {

size_t Profile::slowest() const {
  return std::ranges::max_element(Replicas, {}, &Split::own) - Replicas.begin();
}

double Profile::millisecondsIn(abi::Work::Phase Phase) const {
  double Sum = 0;
  for (const Row &Each : Rows)
    Sum += Each.Phase == Phase ? Each.Milliseconds : 0;
  return Sum;
}

std::vector<Row> makeRows(const Timeline &Detailed,
                          std::span<const double> Milliseconds) {
  std::vector<Row> Rows;
  std::map<std::tuple<std::string, std::string, int>, size_t> Places;
  for (size_t I = 0; I < Milliseconds.size(); ++I) {
    const Stretch &Part = Detailed.stretches()[I];
    if (Part.What != Stretch::Command)
      continue;
    const abi::Work &Work = Part.Source->work();
    auto Times = static_cast<double>(Part.Times);
    std::set<size_t> Touched;
    for (const abi::Work::Part &Own : Work.parts()) {
      std::string Line = Own.location().substr(0, Own.location().rfind(':'));
      auto [Found, IsNew] =
          Places.try_emplace({Own.layer(), Line, Own.phase()}, Rows.size());
      if (IsNew)
        Rows.push_back({Own.layer(), Line, Own.phase()});
      Row &Sum = Rows[Found->second];
      double Time = Times * Milliseconds[I] * Own.time();
      Sum.Milliseconds += Time;
      Sum.Flops += Times * Own.flops();
      Sum.Bytes += Times * Work.bytes() * Own.time();
      Sum.Launches += Touched.insert(Found->second).second ? Part.Times : 0;
      auto Kernel =
          std::ranges::find(Sum.Kernels, Work.kernel(), &KernelTime::Name);
      (Kernel == Sum.Kernels.end()
           ? Sum.Kernels.emplace_back(KernelTime{Work.kernel()})
           : *Kernel)
          .Milliseconds += Time;
    }
  }
  for (Row &Each : Rows)
    std::ranges::sort(Each.Kernels, std::greater(), &KernelTime::Milliseconds);
  std::ranges::sort(Rows, std::greater(), &Row::Milliseconds);
  return Rows;
}

const char *nameOf(abi::Work::Phase Phase) {
  if (Phase == abi::Work::UPDATE)
    return "update";
  return Phase == abi::Work::FORWARD ? "forward" : "backward";
}

} // namespace ingot::runtime::profile
