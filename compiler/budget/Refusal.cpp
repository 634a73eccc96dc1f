#include "compiler/budget/Refusal.h"

#include "compiler/support/Wording.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace ingot::nn;
using llvm::formatv;

namespace ingot {

void printKinds(const Footprint &Memory, raw_ostream &Out) {
  for (auto [Kind, Bytes] : llvm::enumerate(Memory.ByKind))
    if (Bytes != 0)
      Out << formatv("  {0,10}  {1}\n", formatBytes(Bytes),
                     nameOf(static_cast<Holding>(Kind)));
  if (Memory.Shared != 0)
    Out << formatv("  {0,10}  shared by kinds that are never live together\n",
                   "-" + formatBytes(Memory.Shared));
}

void printLargest(const Footprint &Memory, raw_ostream &Out) {
  for (const auto &[Buffer, Count] : Memory.Largest) {
    Out << formatv("  {0,10}  {1}: {2}", formatBytes(Count * Buffer.Bytes),
                   nameOf(Buffer.Kind), formatType(Buffer.Type));
    if (!Buffer.Name.empty())
      Out << " of " << Buffer.Name;
    if (Count > 1)
      Out << " and " << Count - 1 << " alike";
    Out << ", at " << lineOf(Buffer.Loc) << "\n";
  }
}

static void printRemedies(exec::SettingsOp Settings, const Trial &Least,
                          std::optional<int64_t> FewestReplicas,
                          raw_ostream &Out) {
  const Footprint &Memory = Least.Costs.Memory;
  auto Advise = [&](const Twine &Remedy) { Out << "  " << Remedy << "\n"; };
  // A remedy is worth its line if it touches a twentieth of the peak.
  auto Matters = [&](Holding Kind) { return Memory[Kind] >= Memory.Peak / 20; };
  if (Memory.Peak > Settings.memoryLimit())
    Advise("memory = " + formatBudget(Memory.Peak));
  if (Memory.Host > Settings.hostLimit())
    Advise("host_memory = " + formatBudget(Memory.Host));
  if (FewestReplicas)
    Advise(formatv(
        "replicas = {0}{1}: no fewer devices would fit it", *FewestReplicas,
        Settings.getShard() == Sharding::Auto ? "" : " with shard = auto"));

  if (Matters(Holding::Activations)) {
    if (Settings.getPrecision() < Precision::BF16)
      Advise("precision = bf16, which about halves activations");
    if (Settings.getRecompute() == Recompute::None ||
        Settings.getRecompute() == Recompute::Cheap)
      Advise(
          "recompute = auto, which lets the compiler keep fewer activations");
    if (Least.Chosen.MicroBatch == 1)
      Advise("smaller samples, such as a shorter context");
    else if (Settings.getNorms())
      Advise(
          "norm_group = 32, or another divisor of the batch, which lets the "
          "compiler split it: batch norm then takes its statistics over that "
          "many samples, and so learns something else");
    else if (Settings.getGrain() > 1 &&
             std::cmp_equal(Least.Chosen.MicroBatch, Settings.getGrain()))
      Advise("a smaller norm_group, since no micro-batch can be smaller");
    else if (std::optional<LocationAttr> Mixer = Settings.getMixer())
      Advise("a smaller batch, or a model that keeps samples apart: they mix "
             "at " +
             lineOf(*Mixer) + ", so the compiler does not split the batch");
    else if (!Settings.getSplittable())
      Advise("a smaller micro_batch, or none, which lets the compiler choose");
    else if (Least.Chosen.Shard != Sharding::Full)
      Advise("a smaller batch, or a model that takes a batch of any size");
  }
  if (Matters(Holding::Inputs))
    Advise("a smaller batch or more replicas, since a replica holds all of its "
           "inputs for a step");
  if (Matters(Holding::OptimizerState) || Memory.Host >= Memory.Peak) {
    if (!Settings.getNarrowMoments())
      Advise("moments = bf16, which halves the optimizer state, and changes a "
             "little what is learned");
    Advise("an optimizer with less state, such as sgd without momentum");
  }
  if (Matters(Holding::OptimizerState) || Matters(Holding::Gradients))
    Advise("freeze, since frozen parameters have no gradients or optimizer "
           "state");
  if (Matters(Holding::Parameters))
    Advise("a model with fewer parameters");
}

void printRefusal(exec::SettingsOp Settings, const Trial &Least,
                  std::optional<int64_t> FewestReplicas, raw_ostream &Out) {
  const Footprint &Memory = Least.Costs.Memory;
  std::string Complaint =
      Memory.Peak > Settings.memoryLimit()
          ? formatv("the model does not fit in {0}: the least that it needs is "
                    "{1} ({2} bytes)",
                    formatBytes(Settings.getMemoryAttr().getInt()),
                    formatBytes(Memory.Peak), Memory.Peak)
                .str()
          : formatv("the model does not fit in {0} of the host's memory: it "
                    "needs {1} there",
                    formatBytes(Settings.getHostMemoryAttr().getInt()),
                    formatBytes(Memory.Host))
                .str();
  llvm::SourceMgr Files;
  SourceMgrDiagnosticHandler(Files, Settings.getContext(), Out)
      .emitDiagnostic(Settings.getLoc(),
                      Complaint + ", with " + describe(Least.Chosen),
                      DiagnosticSeverity::Error);
  Out << (Memory.Host == 0 ? "note: that memory holds\n"
                           : "note: the card holds\n");
  printKinds(Memory, Out);
  Out << "note: the largest buffers are\n";
  printLargest(Memory, Out);
  Out << "note: these would help\n";
  printRemedies(Settings, Least, FewestReplicas, Out);
}

} // namespace ingot
