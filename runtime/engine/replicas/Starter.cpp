#include "runtime/engine/replicas/Starter.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

using namespace std::chrono_literals;

namespace ingot::runtime {

static std::optional<unsigned> numberIn(const char *Variable) {
  const char *Text = std::getenv(Variable);
  return Text ? parseNumber<unsigned>(Text) : std::nullopt;
}

/// Whether the process \p Id is known to have no controlling terminal.
static bool lacksTerminal(unsigned Id) {
  std::string Line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", Id)), Line);
  // After the name come the state, the parent, the group and the session.
  std::istringstream Fields(Line.substr(Line.rfind(')') + 1));
  std::string Skipped, Terminal;
  Fields >> Skipped >> Skipped >> Skipped >> Skipped >> Terminal;
  return Terminal == "0";
}

/// `srun --pty` gives its first task a terminal, where a user starts commands
/// by hand. A further srun from there hands the variable on to tasks of its
/// own, which have no terminal.
static bool isInInteractiveShell() {
  std::optional<unsigned> Task = numberIn("SLURM_TASK_PID");
  return std::getenv("SLURM_PTY_PORT") &&
         numberIn("SLURM_PROCID").value_or(0) == 0 &&
         !(Task && (std::cmp_equal(*Task, ::getpid()) || lacksTerminal(*Task)));
}

std::optional<Starter> findStarter() {
  if (std::optional<unsigned> Size = numberIn("OMPI_COMM_WORLD_SIZE"))
    return Starter{"mpirun", numberIn("OMPI_COMM_WORLD_RANK").value_or(0),
                   *Size};
  if (unsigned Size = numberIn("SLURM_STEP_NUM_TASKS").value_or(1);
      Size > 1 && !isInInteractiveShell())
    return Starter{"srun", numberIn("SLURM_PROCID").value_or(0), Size};
  return std::nullopt;
}

void checkProcessCount(const Starter &Found, unsigned Replicas) {
  if (Found.Size != Replicas)
    throw Error("{0} started {1} process{2}, but the model was built with "
                "replicas = {3}; start it with -n {3}, or build it with -D "
                "replicas={1}",
                Found.Name, Found.Size, Found.Size == 1 ? "" : "es", Replicas);
}

// Staggered, in case the first replica is the only one that is well.
void deferToFirst(unsigned Rank, std::chrono::duration<double> Longest) {
  if (Rank != 0)
    std::this_thread::sleep_for(std::min<std::chrono::duration<double>>(
        Longest, 2500ms + std::min(Rank, 16U) * 250ms));
}

} // namespace ingot::runtime
