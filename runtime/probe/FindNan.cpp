#include "runtime/probe/FindNan.h"

#include "runtime/support/Error.h"

namespace ingot::runtime {

std::string findNan(Executor &Exec, const ModelSettings &Model,
                    const TrainSettings &Settings, unsigned Threads) {
  throw UsageError("this executable has no probes");
}

} // namespace ingot::runtime
