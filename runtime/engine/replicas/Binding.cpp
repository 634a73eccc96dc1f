#include "runtime/engine/replicas/Binding.h"

#include "runtime/support/Cores.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace ingot::runtime {

/// Open MPI 4 tells through variables.
static bool isBoundByOrte() {
  return std::getenv("OMPI_MCA_orte_bound_at_launch") &&
         std::ranges::none_of(
             std::array{
                 "OMPI_MCA_hwloc_base_binding_policy",
                 "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_hwloc_base_cpu_list",
                 "OMPI_MCA_rmaps_base_mapping_policy", "OMPI_MCA_orte_rankfile",
                 "OMPI_MCA_rmaps_rank_file_path"},
             [](const char *Choice) { return std::getenv(Choice); });
}

/// A text that PMIx holds of the whole job, or else nothing. Open MPI has
/// loaded the library, and the two types are those of the PMIx standard's ABI.
static std::string askPmix(const char *Key) {
  struct Process {
    std::array<char, 256> Job{};
    uint32_t Rank = UINT32_MAX - 1; // All of them.
  } Whole;
  struct Value {
    uint16_t Type;
    char *Text;
  } *Found = nullptr;
  constexpr uint16_t TextType = 3;

  auto *Get = reinterpret_cast<int (*)(const Process *, const char *,
                                       const void *, size_t, Value **)>(
      ::dlsym(RTLD_DEFAULT, "PMIx_Get"));
  const char *Job = std::getenv("PMIX_NAMESPACE");
  if (!Get || !Job)
    return {};
  std::string_view(Job).copy(Whole.Job.data(), Whole.Job.size() - 1);
  if (Get(&Whole, Key, nullptr, 0, &Found) != 0 || Found->Type != TextType)
    return {};
  return Found->Text;
}

/// Open MPI 5 marks its own choice as one that may fail. It does so too where
/// the user has listed cores, or has asked for several for each process.
static bool isBoundByPrrte() {
  if (!std::getenv("PRTE_LAUNCHED"))
    return false;
  std::string Mapping = askPmix("pmix.mapby");
  std::vector<int> Cores = allowedCores();
  auto PhysicalCore = [](int Core) {
    auto [Socket, Physical, Thread] = positionOf(Core);
    return std::pair(Socket, Physical);
  };
  return askPmix("pmix.bindto").find("IF-SUPPORTED") != std::string::npos &&
         !Mapping.starts_with("PE-LIST") && !Mapping.starts_with("BYUSER") &&
         std::ranges::all_of(Cores, [&](int Core) {
           return PhysicalCore(Core) == PhysicalCore(Cores.front());
         });
}

void undoDefaultBinding() {
  if (isBoundByOrte() || isBoundByPrrte())
    bindProcessToCores(allowedCores(::getppid()));
}

} // namespace ingot::runtime
