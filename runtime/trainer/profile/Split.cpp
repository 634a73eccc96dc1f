#include "runtime/trainer/profile/Split.h"

#include <algorithm>

namespace ingot::runtime::profile {

Split &Split::operator+=(const Split &Other) {
  Data += Other.Data;
  Compute += Other.Compute;
  Communication += Other.Communication;
  Host += Other.Host;
  return *this;
}

Split Split::operator/(double Count) const {
  return {Data / Count, Compute / Count, Communication / Count, Host / Count};
}

double StepTimes::computing(const Stretch &Part) const {
  if (Part.What == Stretch::Wait || Part.What == Stretch::Collective)
    return 0;
  return std::max(
      during(Part).milliseconds() - toMilliseconds(Moments[Part.To].Lent), 0.0);
}

Split splitOf(const StepTimes &Step) {
  Interval Idle = {Step.Since, Step.Moments.front().At};
  Split Time = {.Data = Step.Host.Fetched.within(Idle).milliseconds(),
                .Communication = Step.Host.Agreed.within(Idle).milliseconds()};
  Time.Host = std::max(Idle.milliseconds() - Time.total() -
                           Step.Host.Paused.within(Idle).milliseconds(),
                       0.0);
  for (const Stretch &Part : Step.Layout->stretches()) {
    if (Part.What == Stretch::Collective)
      continue;
    double Computing = Step.computing(Part);
    Time.Compute += Computing;
    Time.Communication += Step.during(Part).milliseconds() - Computing;
  }
  return Time;
}

Split splitOfJob(std::span<const Split> Replicas) {
  Split Job = std::ranges::min(Replicas, {}, &Split::Communication);
  // Replicas end a step at different moments, but their mean adds up over
  // steps.
  double Mean = 0;
  for (const Split &Each : Replicas)
    Mean += Each.total() / static_cast<double>(Replicas.size());
  Job.Compute = std::max(Job.Compute + (Mean - Job.total()), 0.0);
  return Job;
}

} // namespace ingot::runtime::profile
