/// \file
/// An explanation for people.

#include "compiler/budget/Refusal.h"
#include "compiler/inspect/explain/Explanation.h"
#include "compiler/inspect/explain/Scaling.h"
#include "compiler/support/Wording.h"
#include "llvm/Support/FormatAdapters.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ingot {

static void printSummary(const Explanation &Facts, raw_ostream &Out) {
  const Layer &Whole = Facts.Layers.front();
  Out << formatv("{0}, for {1} in {2}: batch = {3}", Facts.Model,
                 Facts.TargetName, nn::stringifyPrecision(Facts.Precision),
                 Facts.Batch);
  if (Facts.Replicas > 1)
    Out << " over " << Facts.Replicas << " replicas";
  Out << ", " << describe(Facts.Chosen) << "\n\n";
  auto Row = [&](StringRef Name, const Twine &Value) {
    Out << formatv("  {0,-17}{1}\n", Name, Value.str());
  };
  Row("parameters", formatv("{0:N}", Whole.Parameters));
  Row("FLOPs per step", formatCount(Whole.Flops));
  std::string Launches = formatv("{0:N}", Facts.Step.Launches);
  std::string Moved = formatBytes(std::llround(Facts.Step.Bytes));
  if (Facts.Bound) {
    Launches += formatv(" (perfect fusion: {0:N})", Facts.Bound->Launches);
    Moved +=
        " (perfect fusion: " + formatBytes(std::llround(Facts.Bound->Bytes)) +
        ")";
  }
  Row("kernel launches", Launches);
  Row("bytes moved", Moved);
  auto Within = [](int64_t Bytes, std::optional<int64_t> Budget) {
    return formatBytes(Bytes) +
           (Budget ? " of a budget of " + formatBytes(*Budget) : "");
  };
  const Footprint &Memory = Facts.Step.Memory;
  Row("peak memory", Within(Memory.Peak, Facts.Budget));
  if (Memory.Host != 0)
    Row("host memory", Within(Memory.Host, Facts.HostBudget));
  Row("checkpoint", formatBytes(Memory.Checkpoint));
  Row("step time",
      formatSeconds(Facts.Step.Seconds) +
          (Facts.Step.Exchanges.empty()
               ? " (a rough estimate for the whole device, to compare plans)"
               : " (a rough estimate for the kernels, without the traffic "
                 "below)"));
}

/// The first of \p Layers, with those within it.
static ArrayRef<Layer> takeFamily(ArrayRef<Layer> Layers) {
  return Layers.take_while([&](const Layer &Each) {
    return &Each == Layers.data() || Each.Depth > Layers.front().Depth;
  });
}

/// Whether two families differ only in a number at the end of their name.
static bool areAlike(ArrayRef<Layer> One, ArrayRef<Layer> Other) {
  auto Stem = [](ArrayRef<Layer> Family) {
    return StringRef(Family.front().Path).rtrim("0123456789");
  };
  auto Figures = [](ArrayRef<Layer> Family, const Layer &Each) {
    return std::tuple(Each.Path.substr(Family.front().Path.size()), Each.Depth,
                      Each.Output, Each.Parameters, Each.Flops,
                      Each.SavedBytes);
  };
  return Stem(One) == Stem(Other) &&
         std::ranges::equal(One, Other, [&](const Layer &L, const Layer &R) {
           return Figures(One, L) == Figures(Other, R);
         });
}

namespace {
class LayerTable {
public:
  LayerTable(ArrayRef<Layer> Layers, raw_ostream &Out) : Out(Out) {
    for (const Layer &Each : Layers) {
      NameWidth = std::max(NameWidth, 2 * Each.Depth + Each.Path.size());
      if (Each.Output)
        TypeWidth = std::max(TypeWidth, formatType(Each.Output).size());
    }
    printRow("Layer", "Output", "Parameters", "FLOPs", "Saved");
    printFamilies(Layers);
  }

private:
  void printRow(StringRef Name, StringRef Output, StringRef Parameters,
                StringRef Flops, StringRef Saved) {
    Out << left_justify(Name, NameWidth + 2) << left_justify(Output, TypeWidth)
        << formatv("{0,12}{1,10}{2,11}\n", Parameters, Flops, Saved);
  }

  void printFamilies(ArrayRef<Layer> Rest) {
    while (!Rest.empty()) {
      ArrayRef<Layer> Family = takeFamily(Rest);
      const Layer &Head = Family.front();
      std::string Indent(2 * Head.Depth, ' ');
      printRow(Head.Path.empty() ? "(model)" : Indent + Head.Path,
               Head.Output ? formatType(Head.Output) : "",
               formatCount(static_cast<double>(Head.Parameters)),
               formatCount(Head.Flops), formatBytes(Head.SavedBytes));
      printFamilies(Family.drop_front());

      SmallVector<StringRef> Alike;
      for (Rest = Rest.drop_front(Family.size());
           Family.size() > 1 && !Rest.empty() &&
           areAlike(Family, takeFamily(Rest));
           Rest = Rest.drop_front(Family.size()))
        Alike.push_back(Rest.front().Path);
      if (Alike.size() == 1)
        Out << formatv("{0}{1}: as {2}\n", Indent, Alike.front(), Head.Path);
      else if (!Alike.empty())
        Out << formatv("{0}{1} to {2}: each as {3}\n", Indent, Alike.front(),
                       Alike.back(), Head.Path);
    }
  }

  raw_ostream &Out;
  size_t NameWidth = 7, TypeWidth = 6;
};
} // namespace

static void printKernels(const Explanation &Facts, raw_ostream &Out) {
  constexpr size_t MostShown = 15;
  const Measures &Step = Facts.Step;
  bool HasOccupancy = any_of(Step.Kernels, [](const KernelCost &Each) {
    return Each.Estimate.Occupancy.has_value();
  });
  auto Row = [&](StringRef Kind, const Twine &Runs, StringRef Flops,
                 StringRef Bytes, StringRef Occupancy, StringRef Time,
                 StringRef Share, StringRef Place) {
    std::string Line =
        formatv("  {0,-12}{1,5}{2,12}{3,12}{4}{5,10}{6,7}  {7}", Kind,
                Runs.str(), Flops, Bytes,
                fmt_align(Occupancy, AlignStyle::Right, HasOccupancy ? 11 : 0),
                Time, Share, Place);
    Out << StringRef(Line).rtrim() << "\n";
  };
  auto Percent = [](double Share) { return formatv("{0:P0}", Share).str(); };
  Out << "\nTime by kernel, as an estimate that no clock has checked\n";
  Row("Kind", "Runs", "FLOPs each", "Bytes each",
      HasOccupancy ? "Occupancy" : "", "Time", "Share", "First at");
  int64_t OtherRuns = 0;
  double OtherSeconds = 0;
  for (auto [Rank, Each] : enumerate(Step.Kernels)) {
    if (Rank >= MostShown) {
      OtherRuns += Each.Runs;
      OtherSeconds += Each.seconds();
      continue;
    }
    StringRef Layer = layerOf(Each.Loc);
    Row(Each.Kind, Twine(Each.Runs), formatCount(Each.Flops),
        formatBytes(std::llround(Each.Bytes)),
        Each.Estimate.Occupancy ? Percent(*Each.Estimate.Occupancy) : "",
        formatSeconds(Each.seconds()), Percent(Each.seconds() / Step.Seconds),
        formatv("{0}{1}{2}, {3}", Layer, Layer.empty() ? "" : ", ",
                lineOf(Each.Loc), nameOf(phaseOf(Each.Loc)))
            .str());
  }
  if (OtherRuns != 0)
    Row("all others", Twine(OtherRuns), "", "", "", formatSeconds(OtherSeconds),
        Percent(OtherSeconds / Step.Seconds), "");
  if (Facts.Peak)
    Out << formatv("  The model's FLOPs in that time are {0:P0} of the {1:F0} "
                   "TFLOP/s of an {2}.\n",
                   Facts.estimateShareOf(*Facts.Peak), Facts.Peak->Flops / 1e12,
                   Facts.Peak->Device);
}

static void printDecisions(ArrayRef<PassRemark> Decisions, raw_ostream &Out) {
  for (const PassRemark &Each : Decisions) {
    Out << formatv("  {0,-19} {1}", Each.Pass, Each.Text);
    if (!Each.Line.empty())
      Out << " (" << Each.Layer << (Each.Layer.empty() ? "" : ", ") << Each.Line
          << ")";
    Out << "\n";
  }
}

static void printRemarks(ArrayRef<RemarkGroup> Groups, raw_ostream &Out) {
  StringRef Pass;
  for (const auto &[Each, Layers] : Groups) {
    if (std::exchange(Pass, Each.Pass) != Each.Pass)
      Out << "  " << Pass << "\n";
    Out << formatv("    {0,-8}", nameOf(Each.What));
    if (!Each.Line.empty())
      Out << Each.Line << ": ";
    Out << Each.Text;
    if (Each.What == PassRemark::Kind::Statistic)
      Out << formatv(" = {0:N}", Each.Count);
    if (!Each.Layer.empty())
      Out << " (" << Each.Layer
          << (Layers > 1 ? formatv(" and {0} more", Layers - 1).str() : "")
          << ")";
    Out << "\n";
  }
}

static void printFit(const CardFit &Fit, const Measures &Step,
                     raw_ostream &Out) {
  Out << formatv("\nThe plan {0} {1}: it takes {2}, and the card has about {3} "
                 "beside the driver and the libraries.\n",
                 Fit.Fits ? "fits" : "does not fit", Fit.On.Name,
                 formatBytes(Step.Memory.Peak), formatBytes(Fit.Room));
  for (const Remedy &Each : Fit.Remedies) {
    Out << "  It fits with";
    for (const frontend::Definition &Setting : Each.Settings)
      Out << formatv(StringRef(Setting.Value).contains(' ') ? " -D '{0}'"
                                                            : " -D {0}",
                     Setting.str());
    Out << formatv(": {0}{1}, and about {2} a step\n", formatBytes(Each.Peak),
                   Each.Host == 0 ? ""
                                  : ", with " + formatBytes(Each.Host) +
                                        " offloaded to the host",
                   formatSeconds(Each.Seconds));
  }
  if (!Fit.LeastBytes)
    return;
  Out << formatv("  No budget, precision or number of replicas makes it fit. "
                 "The least that a card must hold is {0}{1}\n",
                 formatBytes(*Fit.LeastBytes),
                 Fit.Larger ? ", as " + Fit.Larger->Name.str() + " can" : "");
}

static void printLinks(const Explanation &Facts, raw_ostream &Out) {
  constexpr std::array Names{"to the next replica", "host to card",
                             "card to host"};
  constexpr const char *Row = "  {0,-20}{1,10}{2,14}{3,10}{4,8}\n";
  Out << "\nTraffic of one replica in a step, with estimated times\n"
      << formatv(Row, "Link", "Bytes", "Speed", "Time", "Hidden");
  Traffic All = Facts.estimateTrafficOf(Facts.Replicas);
  for (const LinkLoad &Each : All.Links)
    if (Each.Bytes != 0)
      Out << formatv(
          Row, Names.at(size_t(Each.Which)),
          formatBytes(std::llround(Each.Bytes)),
          formatv("{0:F3} GB/s", Facts.Speeds.of(Each.Which) / 1e9).str(),
          formatSeconds(Each.Seconds), formatv("{0:P0}", Each.hidden()).str());
  Out << "  With what is not hidden, a step takes about "
      << formatSeconds(Facts.Step.Seconds + All.waited()) << ".\n";
}

static void printScaling(const Explanation &Facts, raw_ostream &Out) {
  auto Sent = [&](int64_t Replicas) {
    return formatBytes(
        std::llround(Facts.estimateTrafficOf(Replicas)[Link::Replicas].Bytes));
  };
  Out << formatv("\nScaling, as an estimate: the same work for each replica, "
                 "in a ring of links of {0:F3} GB/s and {1}\n",
                 Facts.Speeds.Replicas / 1e9, formatSeconds(LinkLatency));
  constexpr const char *Row = "  {0,8}{1,12}{2,12:P0}\n";
  Out << "  Replicas  Each sends  Efficiency\n";
  for (int64_t Replicas : ScalingCounts)
    Out << formatv(Row, Replicas, Sent(Replicas),
                   estimateEfficiency(Facts.Step, Replicas, Facts.Speeds));
}

void printText(const Explanation &Facts, raw_ostream &Out) {
  printSummary(Facts, Out);
  Out << "\n";
  LayerTable Table(Facts.Layers, Out);
  Out << "\nPeak memory" << (Facts.Replicas > 1 ? " of one replica" : "")
      << ", by kind\n";
  printKinds(Facts.Step.Memory, Out);
  Out << "\nLargest buffers\n";
  printLargest(Facts.Step.Memory, Out);
  printKernels(Facts, Out);
  if (Facts.Remarks.empty()) {
    Out << "\nDecisions\n";
    printDecisions(Facts.Decisions, Out);
  } else {
    Out << "\nRemarks\n";
    printRemarks(Facts.Remarks, Out);
  }
  if (!Facts.Step.Exchanges.empty())
    printLinks(Facts, Out);
  if (Facts.Replicas > 1)
    printScaling(Facts, Out);
  if (Facts.Fit)
    printFit(*Facts.Fit, Facts.Step, Out);
}

} // namespace ingot
