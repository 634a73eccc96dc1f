/// \file
/// An explanation for programs.

#include "llvm/Support/JSON.h"
#include "compiler/inspect/explain/Explanation.h"
#include "compiler/inspect/explain/Scaling.h"
#include "compiler/support/Wording.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ingot {

/// An integer, unless it is too large for one.
static json::Value toCount(double Count) {
  return Count < 0x1p63 ? json::Value(std::llround(Count)) : json::Value(Count);
}

static std::string keyOf(Holding Kind) {
  std::string Key = nameOf(Kind).str();
  std::ranges::replace(Key, ' ', '_');
  return Key;
}

static void writeType(json::OStream &Out, mlir::Type Tensor) {
  Out.attribute("type", StringRef(formatType(Tensor)).split('[').first.str());
  Out.attribute("shape",
                json::Array(mlir::cast<mlir::ShapedType>(Tensor).getShape()));
}

/// An array under \p Key, with an object for each of \p Items.
template <typename Range, typename Writer>
static void writeObjects(json::OStream &Out, StringRef Key, const Range &Items,
                         const Writer &Write) {
  Out.attributeArray(Key, [&] {
    for (const auto &Each : Items)
      Out.object([&] { Write(Each); });
  });
}

static void writeSummary(json::OStream &Out, const Explanation &Facts) {
  const Layer &Whole = Facts.Layers.front();
  Out.attribute("model", toText(Facts.Model));
  Out.attribute("target", Facts.TargetName);
  Out.attribute("precision", nn::stringifyPrecision(Facts.Precision));
  Out.attribute("batch", Facts.Batch);
  Out.attribute("replicas", Facts.Replicas);
  Out.attribute("shard", Facts.Chosen.Shard == nn::Sharding::Full
                             ? json::Value("full")
                             : json::Value(Facts.Chosen.Shard ==
                                           nn::Sharding::Optimizer));
  Out.attribute("offload", nn::stringifyOffload(Facts.Chosen.Offload));
  Out.attribute("micro_batch", Facts.Chosen.MicroBatch);
  Out.attribute("recompute", nn::stringifyRecompute(Facts.Chosen.Recompute));
  Out.attribute("recomputed", Facts.Chosen.Recompute == nn::Recompute::None
                                  ? 0.0
                                  : Facts.Chosen.Recomputed);
  Out.attribute("parameters", Whole.Parameters);
  Out.attribute("flops_per_step", toCount(Whole.Flops));
  Out.attribute("kernel_launches", Facts.Step.Launches);
  Out.attribute("least_launches",
                Facts.Bound ? json::Value(Facts.Bound->Launches) : nullptr);
  Out.attribute("bytes_moved", toCount(Facts.Step.Bytes));
  Out.attribute("least_bytes_moved",
                Facts.Bound ? toCount(Facts.Bound->Bytes) : nullptr);
  Out.attribute("estimated_step_ms", 1000 * Facts.Step.Seconds);
  Out.attribute("estimated_share_of_peak",
                Facts.Peak ? json::Value(Facts.estimateShareOf(*Facts.Peak))
                           : nullptr);
  Out.attribute("budget_bytes", Facts.Budget);
  Out.attribute("peak_bytes", Facts.Step.Memory.Peak);
  Out.attribute("host_budget_bytes", Facts.HostBudget);
  Out.attribute("host_bytes", Facts.Step.Memory.Host);
  Out.attribute("checkpoint_bytes", Facts.Step.Memory.Checkpoint);
  Out.attribute("saved_bytes", Whole.SavedBytes);
  Out.attribute(
      "bytes_sent_per_step",
      toCount(Facts.estimateTrafficOf(Facts.Replicas)[Link::Replicas].Bytes));
}

static void writeMemory(json::OStream &Out, const Footprint &Memory) {
  Out.attributeObject("memory", [&] {
    for (auto [Kind, Bytes] : enumerate(Memory.ByKind))
      Out.attribute(keyOf(static_cast<Holding>(Kind)), Bytes);
    Out.attribute("shared", Memory.Shared);
  });
  writeObjects(Out, "largest_buffers", Memory.Largest, [&](const auto &Group) {
    const auto &[Buffer, Count] = Group;
    Out.attribute("name", toText(Buffer.Name));
    Out.attribute("kind", keyOf(Buffer.Kind));
    writeType(Out, Buffer.Type);
    Out.attribute("bytes", Buffer.Bytes);
    Out.attribute("count", Count);
    Out.attribute("line", toText(lineOf(Buffer.Loc)));
  });
}

static void writeKernel(json::OStream &Out, const KernelCost &Cost) {
  Out.attribute("kind", Cost.Kind);
  Out.attribute("layer", toText(layerOf(Cost.Loc)));
  Out.attribute("line", toText(lineOf(Cost.Loc)));
  Out.attribute("phase", nameOf(phaseOf(Cost.Loc)));
  Out.attribute("runs", Cost.Runs);
  Out.attribute("flops", toCount(Cost.Flops));
  Out.attribute("bytes", toCount(Cost.Bytes));
  Out.attribute("estimated_occupancy", Cost.Estimate.Occupancy);
  Out.attribute("estimated_ms", 1000 * Cost.Estimate.Seconds);
}

static void writeLinks(json::OStream &Out, const Explanation &Facts) {
  constexpr std::array Names{"replicas", "to_card", "to_host"};
  Traffic All = Facts.estimateTrafficOf(Facts.Replicas);
  Out.attributeObject("links", [&] {
    for (const LinkLoad &Each : All.Links)
      if (Each.Bytes != 0)
        Out.attributeObject(Names.at(size_t(Each.Which)), [&] {
          Out.attribute("bytes", toCount(Each.Bytes));
          Out.attribute("bytes_per_second",
                        toCount(Facts.Speeds.of(Each.Which)));
          Out.attribute("estimated_ms", 1000 * Each.Seconds);
          Out.attribute("estimated_hidden", Each.hidden());
        });
  });
}

static void writeScaling(json::OStream &Out, const Explanation &Facts) {
  Out.attribute("link_bytes_per_second", toCount(Facts.Speeds.Replicas));
  writeObjects(Out, "estimated_scaling", ScalingCounts, [&](int64_t Replicas) {
    Out.attribute("replicas", Replicas);
    Out.attribute(
        "bytes_sent",
        toCount(Facts.estimateTrafficOf(Replicas)[Link::Replicas].Bytes));
    Out.attribute("efficiency",
                  estimateEfficiency(Facts.Step, Replicas, Facts.Speeds));
  });
}

static void writeRemark(json::OStream &Out, const PassRemark &Said) {
  Out.attribute("pass", Said.Pass);
  Out.attribute("kind", nameOf(Said.What));
  Out.attribute("text", toText(Said.Text));
  Out.attribute("layer", toText(Said.Layer));
  Out.attribute("line", toText(Said.Line));
}

static void writeFit(json::OStream &Out, const CardFit &Fit) {
  Out.attribute("name", Fit.On.Name);
  Out.attribute("room_bytes", Fit.Room);
  Out.attribute("fits", Fit.Fits);
  writeObjects(Out, "remedies", Fit.Remedies, [&](const Remedy &Each) {
    Out.attribute("settings",
                  json::Array(map_range(
                      Each.Settings, std::mem_fn(&frontend::Definition::str))));
    Out.attribute("peak_bytes", Each.Peak);
    Out.attribute("host_bytes", Each.Host);
    Out.attribute("estimated_step_ms", 1000 * Each.Seconds);
  });
  Out.attribute("least_bytes", Fit.LeastBytes);
  Out.attribute("larger_card",
                Fit.Larger ? json::Value(Fit.Larger->Name) : nullptr);
}

void printJson(const Explanation &Facts, raw_ostream &Stream) {
  json::OStream Out(Stream, /*IndentSize=*/2);
  Out.object([&] {
    writeSummary(Out, Facts);
    writeMemory(Out, Facts.Step.Memory);
    writeObjects(Out, "layers", drop_begin(Facts.Layers),
                 [&](const Layer &Each) {
                   Out.attribute("name", toText(Each.Path));
                   Out.attribute("depth", Each.Depth - 1);
                   if (Each.Output)
                     writeType(Out, Each.Output);
                   Out.attribute("parameters", Each.Parameters);
                   Out.attribute("flops", toCount(Each.Flops));
                   Out.attribute("saved_bytes", Each.SavedBytes);
                 });
    writeObjects(Out, "kernels", Facts.Step.Kernels,
                 [&](const KernelCost &Each) { writeKernel(Out, Each); });
    writeObjects(Out, "decisions", Facts.Decisions,
                 [&](const PassRemark &Each) { writeRemark(Out, Each); });
    if (!Facts.Remarks.empty())
      writeObjects(Out, "remarks", Facts.Remarks, [&](const RemarkGroup &Each) {
        writeRemark(Out, Each.First);
        Out.attribute("count", Each.First.What == PassRemark::Kind::Statistic
                                   ? Each.First.Count
                                   : Each.Layers);
      });
    if (Facts.Fit)
      Out.attributeObject("card", [&] { writeFit(Out, *Facts.Fit); });
    writeLinks(Out, Facts);
    if (Facts.Replicas > 1)
      writeScaling(Out, Facts);
  });
  Stream << "\n";
}

} // namespace ingot
