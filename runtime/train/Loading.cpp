#include "runtime/train/Loading.h"

#include "runtime/checkpoint/History.h"
#include "runtime/job/Agreement.h"

namespace fs = std::filesystem;

namespace ingot::runtime {

bool firstFinds(Communicator &Job, const fs::path &Path) {
  return Job.anyone(Job.isFirst() && fs::exists(Path));
}

Weights givenWeights(Executor &Exec, const ModelSettings &Model) {
  Weights Stored;
  if (Exec.job().isFirst())
    Stored = openWeights(Exec.program(), Model.WeightFiles, Model.Fresh);
  shareWeights(Exec, Stored);
  return Stored;
}

Weights savedState(Executor &Exec, const RunFolder &Folder) {
  Weights Stored;
  if (Exec.job().isFirst())
    Stored = recoverCheckpoint(Exec.program(), Folder).State;
  shareWeights(Exec, Stored);
  return Stored;
}

Splits loadSameSplits(Executor &Exec, Readers &Source) {
  Splits Data = loadSplits(Exec.program(), Source);
  checkSameSamples(Exec.job(), Data.Training, "training");
  if (Data.Validation)
    checkSameSamples(Exec.job(), *Data.Validation, "validation");
  return Data;
}

} // namespace ingot::runtime
