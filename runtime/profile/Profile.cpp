#include "runtime/profile/Profile.h"

#include <algorithm>
#include <functional>
#include <map>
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
    const std::string &Place = Part.Source->location();
    std::string Line = Place.substr(0, Place.rfind(':'));
    auto [Found, IsNew] =
        Places.try_emplace({Work.layer(), Line, Work.phase()}, Rows.size());
    if (IsNew)
      Rows.push_back({Work.layer(), Line, Work.phase()});
    Row &Sum = Rows[Found->second];
    auto Times = static_cast<double>(Part.Times);
    Sum.Milliseconds += Times * Milliseconds[I];
    Sum.Flops += Times * Work.flops();
    Sum.Bytes += Times * Work.bytes();
    Sum.Launches += Part.Times;
  }
  std::ranges::sort(Rows, std::greater(), &Row::Milliseconds);
  return Rows;
}

const char *nameOf(abi::Work::Phase Phase) {
  if (Phase == abi::Work::UPDATE)
    return "update";
  return Phase == abi::Work::FORWARD ? "forward" : "backward";
}

} // namespace ingot::runtime::profile
