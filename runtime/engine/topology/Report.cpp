#include "runtime/engine/topology/Report.h"

#include "runtime/engine/topology/GpuMap.h"
#include "runtime/engine/topology/Processors.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace ingot::runtime {

/// In the words of `nvidia-smi topo -m`, so that the two can be compared.
static constexpr const char *Legend = R"(
Legend:

  X    = Self
  SYS  = Connection traversing PCIe as well as the SMP interconnect between NUMA nodes (e.g., QPI/UPI)
  NODE = Connection traversing PCIe as well as the interconnect between PCIe Host Bridges within a NUMA node
  PHB  = Connection traversing PCIe as well as a PCIe Host Bridge (typically the CPU)
  PXB  = Connection traversing multiple PCIe bridges (without traversing the PCIe Host Bridge)
  PIX  = Connection traversing at most a single PCIe bridge
  NV#  = Connection traversing a bonded set of # NVLinks
)";

std::string formatRanges(std::span<const int> Numbers) {
  std::string Text;
  for (size_t I = 0; I < Numbers.size(); ++I) {
    int First = Numbers[I];
    while (I + 1 < Numbers.size() && Numbers[I + 1] == Numbers[I] + 1)
      ++I;
    Text += fmt::format("{}{}", Text.empty() ? "" : ",", First);
    if (Numbers[I] != First)
      Text += fmt::format("-{}", Numbers[I]);
  }
  return Text.empty() ? "N/A" : Text;
}

static std::string counted(int Count, const char *Noun) {
  return fmt::format("{} {}{}", Count, Noun, Count == 1 ? "" : "s");
}

static std::string describeProcessors() {
  Processors Host = readProcessors();
  std::string Text = "CPU: " + (Host.Model.empty() ? "" : Host.Model + ", ");
  // Some virtual machines tell of neither.
  if (Host.Sockets != 0)
    Text += counted(Host.Sockets, "socket") + ", ";
  if (Host.Cores != 0)
    Text += counted(Host.Cores, "core") + ", ";
  Text += counted(Host.Threads, "thread") + "\n";
  for (const NumaNode &Node : Host.Nodes)
    Text += fmt::format("NUMA node {}: CPUs {}, {}\n", Node.Number,
                        formatRanges(Node.Cpus), formatBytes(Node.Bytes));
  return Text;
}

static std::string describeGpus() {
  GpuMap Map = readGpuMap();
  if (Map.empty())
    return "No NVIDIA GPU was found.\n";
  std::string List, Heading, Rows;
  for (size_t I = 0; I < Map.size(); ++I) {
    const MappedGpu &Gpu = Map[I];
    List += fmt::format("GPU{}: {}, at {}\n", I,
                        Gpu.Name.empty() ? "N/A" : Gpu.Name,
                        Gpu.BusId.empty() ? "N/A" : Gpu.BusId);
    Heading += fmt::format("\tGPU{}", I);
    Rows += fmt::format("GPU{}", I);
    for (size_t J = 0; J < Map.size(); ++J)
      Rows += "\t" + (I == J ? " X " : Gpu.Paths[J].label());
    std::string Cpus = formatRanges(Gpu.Cpus);
    // The column is two tab stops wide.
    Rows += fmt::format("\t{}{}{}\n", Cpus, Cpus.size() < 8 ? "\t\t" : "\t",
                        formatRanges(Gpu.Nodes));
  }
  return fmt::format("{}\n{}\tCPU Affinity\tNUMA Affinity\n{}{}", List, Heading,
                     Rows, Legend);
}

static std::string orReason(const char *Subject, std::string (*Describe)()) {
  try {
    return Describe();
  } catch (const Error &Failure) {
    return fmt::format("The {} are unknown: {}\n", Subject, Failure.what());
  }
}

std::string describeTopology() {
  std::string Text = orReason("CPUs", describeProcessors);
  return Text + "\n" + orReason("GPUs", describeGpus);
}

} // namespace ingot::runtime
