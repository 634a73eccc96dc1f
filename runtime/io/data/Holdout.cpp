#include "runtime/io/data/Holdout.h"

#include "runtime/io/data/OldHoldout.h"
#include "runtime/io/data/Order.h"
#include "runtime/io/tables/TableFile.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ingot::runtime {

namespace {

using Rule = Exposure::Rule;

/// A sample's side depends only on the sample, so that it needs no memory, but
/// for the end of a series. What the weights remember serves to notice when
/// that does not hold: the rule has changed, or what it knows samples by.
class Divider {
public:
  Divider(std::span<const Column> Columns, const abi::Holdout &Wanted,
          const Assurances &Given);

  Sides divide(std::vector<Exposure> &Past);

private:
  bool isRelated(const Exposure &Set) const;
  bool isOfOldRun(const Exposure &Set) const;
  double search(const SampleTrace &Sought, const Sides *OnlyHeld) const;
  Rule chooseRule(std::span<const Exposure> Related) const;

  void checkSameRule(const Exposure &Set) const;
  void checkSameFiles(const Exposure &Set) const;
  uint64_t findUnseenEnd(const Exposure &Set) const;
  [[noreturn]] void refuse(std::string_view Cause,
                           std::string_view Remedy) const;

  Sides takeByKeys();
  Sides takeByPlaces() const;
  Sides takeEnd(std::span<const Exposure> Related);
  void checkBothSides(const Sides &Chosen) const;
  void trace(const Sides &Chosen);

  std::span<const Column> Columns;
  const abi::Holdout &Wanted;
  const Assurances &Given;
  const Column &First;
  Range All;
  Identities Keys;
  /// The widest source of arrays, whose files samples can be known by.
  const Shards *Arrays = nullptr;
  Exposure Now;
};

} // namespace

/// How many elements are read to make a trace, and to look for one where
/// reading all would take long.
static constexpr uint64_t TracedElements = 1 << 22;
static constexpr uint64_t SearchedElements = 1 << 27;

Divider::Divider(std::span<const Column> Columns, const abi::Holdout &Wanted,
                 const Assurances &Given)
    : Columns(Columns), Wanted(Wanted), Given(Given), First(Columns.front()),
      All{0, First.length()}, Keys(Columns) {
  std::pair<bool, uint64_t> Most;
  for (const Column &Next : Columns)
    if (const Shards *Files = Next.source().shards();
        Files && Files->holdsArrays())
      if (std::pair Rank(Files->isUnseen(), Next.sampleElements());
          Rank > Most) {
        Most = Rank;
        Arrays = Files;
      }
  Now.Share = Wanted.share();
  Now.Whole = stampOf(Columns, All);
}

void Divider::refuse(std::string_view Cause, std::string_view Remedy) const {
  throw Error(
      "the holdout of '{}' could score samples that these weights were "
      "trained on: {}\n  {}, or give the model a `data validation` block\n"
      "  if the weights have seen none of the held-out samples, add "
      "--new-data",
      First.path(), Cause, Remedy);
}

double Divider::search(const SampleTrace &Sought, const Sides *OnlyHeld) const {
  if (Sought.Bits.empty())
    return 0;
  SampleTrace::Search Look(Sought);
  bool IsCheap = !First.isText() && !Keys.needsDownload();
  Keys.skim(All, IsCheap ? UINT64_MAX : SearchedElements, [&](auto Batch) {
    for (const Identity &Sample : Batch)
      if (!OnlyHeld || OnlyHeld->isHeld(Sample.Place))
        Look.add(Sample);
  });
  return Look.shareFound();
}

/// Release 0.1 kept no more of its data than a count.
bool Divider::isOfOldRun(const Exposure &Set) const {
  if (!Set.Share) {
    note("these weights are from Ingot 0.1 and lie outside their run's folder, "
         "so its holdout is taken, on trust that the data is as it was");
    return true;
  }
  if (countAsOld(Columns, *Set.Share, Set.OldShuffle) == Set.OldSamples)
    return true;
  if (Set.Share != 0)
    refuse("they are from Ingot 0.1, which held out by position, and the data "
           "is not of the size that it had",
           "restore the data");
  return false;
}

bool Divider::isRelated(const Exposure &Set) const {
  if (!Set.Whole)
    return isOfOldRun(Set);
  if (Set.Whole->matches(Now.Whole.value()))
    return true;
  std::set<uint64_t> Known;
  for (const ShardMark &File : Set.Files)
    Known.insert({File.Head, File.Place});
  if (Arrays && !Known.empty())
    for (const ShardMark &File : Arrays->marks())
      if (Known.contains(File.Head) || Known.contains(File.Place))
        return true;
  return search(Set.Seen, nullptr) > 0;
}

Rule Divider::chooseRule(std::span<const Exposure> Related) const {
  auto Had = [&](Rule By) {
    return std::ranges::count(Related, By, &Exposure::By) != 0;
  };
  bool IsPlain = Wanted.kind() == abi::Holdout::RANDOM && !First.series();
  if (Had(Rule::Old) && (IsPlain || First.isText()))
    return Rule::Old;
  if (Wanted.kind() == abi::Holdout::GROUPS)
    return Rule::Groups;
  if (!IsPlain || First.isText())
    return Rule::Last;
  return Arrays && (Had(Rule::Places) ||
                    (Keys.needsDownload() && !Had(Rule::Keys)))
             ? Rule::Places
             : Rule::Keys;
}

static std::string spell(const Exposure &Set) {
  double Share = Set.Share.value_or(0);
  if (Set.By == Rule::Groups)
    return fmt::format("holdout = by({}, {:?})", Share, Set.Column);
  return Set.By == Rule::Last ? fmt::format("holdout = last({})", Share)
                              : fmt::format("holdout = {}", Share);
}

/// A smaller share holds out only samples that a larger one does.
void Divider::checkSameRule(const Exposure &Set) const {
  if (Set.Share == 0)
    refuse("they were trained on this data with no holdout", "use other data");
  bool Differs = Set.By == Rule::Old ? Set.Share && Set.Share != Now.Share
                                     : Set.Share < Now.Share;
  if (Differs || Set.By != Now.By ||
      foldName(Set.Column) != foldName(Now.Column))
    refuse(Set.Share ? "they were trained on this data with " + spell(Set)
                     : "they are from Ingot 0.1, which held out by position",
           "keep that holdout");
  if (Set.By == Rule::Places)
    checkSameFiles(Set);
  if (Set.By == Rule::Old && Set.Whole &&
      !Set.Whole->matches(Now.Whole.value()) &&
      !(Given.IsMended && Set.Whole->Length == All.size()))
    refuse("their run began under Ingot 0.1, which held out by position, and "
           "the data has changed since",
           "restore the data");
}

/// Files may come or go, but if both happen, rows may have moved between them.
void Divider::checkSameFiles(const Exposure &Set) const {
  auto FindOdd = [&](std::span<const ShardMark> These,
                     std::span<const ShardMark> Those) {
    std::multimap<uint64_t, ShardMark> ByHead;
    for (const ShardMark &File : Those)
      ByHead.emplace(File.Head, File);
    return std::ranges::find_if(
               These,
               [&](const ShardMark &File) {
                 auto [Next, End] = ByHead.equal_range(File.Head);
                 return std::none_of(Next, End, [&](const auto &Other) {
                   return Given.IsMended || Other.second.Place != File.Place ||
                          Other.second.Version == File.Version;
                 });
               }) -
           These.begin();
  };
  size_t New = FindOdd(Now.Files, Set.Files);
  if (New != Now.Files.size() &&
      FindOdd(Set.Files, Now.Files) != std::ssize(Set.Files))
    refuse(fmt::format("a remote row is known by its file and its index, and "
                       "'{}' has changed, or taken another file's place",
                       Arrays->files()[New].Name),
           "restore the files, and put new rows into new ones");
}

/// Where the samples start that the weights are sure not to have seen.
uint64_t Divider::findUnseenEnd(const Exposure &Set) const {
  auto IsAt = [&](const std::optional<Stamp> &Part, bool AtEnd) {
    if (!Part || Part->Length > All.End)
      return false;
    uint64_t Start = AtEnd ? All.End - Part->Length : 0;
    return Part->matches(stampOf(Columns, {Start, Start + Part->Length}));
  };
  if (const std::optional<Stamp> &Trained =
          Set.By == Rule::Last ? Set.Trained : Set.Whole;
      Trained && IsAt(Trained, false))
    return Trained->Length;
  if (Set.Held && IsAt(Set.Held, true))
    return All.End - Set.Held->Length;
  if (Set.By != Rule::Last)
    checkSameRule(Set);
  refuse("it is the data's end, and both what they were trained on and what "
         "was held out have changed",
         "restore either");
}

Sides Divider::takeEnd(std::span<const Exposure> Related) {
  uint64_t Start =
      All.End - std::min(All.End, ceilCount(Wanted.share() *
                                            static_cast<double>(All.End)));
  uint64_t Unseen = Start;
  for (const Exposure &Set : Related)
    Unseen = std::max(Unseen, findUnseenEnd(Set));
  if (Unseen == All.End)
    refuse("they were trained on all of it", "add new samples at its end");
  if (Unseen != Start)
    note(fmt::format("the holdout is only the last {} {}s of '{}', since the "
                     "weights were trained on those before",
                     All.End - Unseen, First.unit(), First.path()));
  Now.Trained = stampOf(Columns, {0, Unseen});
  Now.Held = stampOf(Columns, {Unseen, All.End});
  return Sides::ofRanges({{Unseen, All.End}});
}

Sides Divider::takeByKeys() {
  auto Limit = static_cast<uint64_t>(std::ldexp(Wanted.share(), 64));
  std::vector<uint64_t> Words(All.End / 64 + 1);
  SampleTrace::Maker Seen;
  Keys.scan(All, [&](auto Batch) {
    for (const Identity &Sample : Batch) {
      bool IsHeld = Sample.Side < Limit;
      Words[Sample.Place / 64] |= uint64_t{IsHeld} << Sample.Place % 64;
      if (Seen.wants(Sample) && !IsHeld)
        Seen.add(Sample);
    }
  });
  Now.Seen = Seen.finish(/*MayRecur=*/false);
  return Sides::ofBits(std::move(Words), All.End);
}

// Each stretch of a file gives up one run of rows, which may wrap around, so
// that validation downloads its own share and no more.
Sides Divider::takeByPlaces() const {
  constexpr uint64_t Stretches = 64;
  std::vector<Range> Held;
  for (size_t File = 0; File < Now.Files.size(); ++File) {
    Range Own = {Arrays->starts()[File], Arrays->starts()[File + 1]};
    uint64_t Count = std::clamp<uint64_t>(Own.size() / Stretches, 1, Stretches);
    for (uint64_t I = 0; I < Count; ++I) {
      Range Part = {Own.First + Own.size() * I / Count,
                    Own.First + Own.size() * (I + 1) / Count};
      auto Size = static_cast<double>(Part.size());
      double Start =
          std::ldexp(static_cast<double>(mix(Now.Files[File].Head, I) >> 11),
                     -53) *
          Size;
      uint64_t From = Part.First + static_cast<uint64_t>(Start);
      uint64_t To =
          Part.First + static_cast<uint64_t>(Start + Wanted.share() * Size);
      Held.push_back({Part.First, Part.First + To - std::min(To, Part.End)});
      Held.push_back({From, std::min(To, Part.End)});
    }
  }
  return Sides::ofRanges(Held);
}

void Divider::checkBothSides(const Sides &Chosen) const {
  uint64_t Held = Chosen.countHeld();
  if (Held != 0 && Held != All.End)
    return;
  throw Error(
      "{} leaves none of the {} {}s of '{}' for {}; {} the share, or "
      "give the model a `data validation` block{}",
      spell(Now), All.End, First.unit(), First.path(),
      Held == 0 ? "validation" : "training", Held == 0 ? "raise" : "lower",
      Now.By == Rule::Keys ? "\n  equal samples are always on one side" : "");
}

void Divider::trace(const Sides &Chosen) {
  if (Keys.needsDownload() || !Now.Seen.Bits.empty())
    return;
  SampleTrace::Maker Seen;
  Keys.skim(All, TracedElements, [&](auto Batch) {
    for (const Identity &Sample : Batch)
      if (!Chosen.isHeld(Sample.Place))
        Seen.add(Sample);
  });
  Now.Seen = Seen.finish(/*MayRecur=*/First.isText() || First.series());
}

Sides Divider::divide(std::vector<Exposure> &Past) {
  // Each run adds one, and the oldest go.
  constexpr size_t MostSets = 16;
  if (Given.IsNew)
    Past.clear();
  std::vector<Exposure> Related, Others;
  for (Exposure &Set : Past) {
    bool IsSame = Set.Whole && Set.Whole->matches(Now.Whole.value());
    (IsSame || (Wanted.share() != 0 && isRelated(Set)) ? Related : Others)
        .push_back(std::move(Set));
  }
  // A count is no use once this data is known to be other, or trained on whole.
  std::erase_if(Others, [](const Exposure &Set) { return !Set.Whole; });

  Sides Chosen;
  if (Wanted.share() != 0)
    Now.By = chooseRule(Related);
  if (Now.By == Rule::Groups)
    Now.Column = Wanted.column();
  if (Arrays && (Arrays->isUnseen() || Now.By == Rule::Places))
    Now.Files = Arrays->marks();
  if (Now.By == Rule::Last) {
    Chosen = takeEnd(Related);
  } else if (Now.By != Rule::None) {
    for (const Exposure &Set : Related)
      checkSameRule(Set);
    Chosen = Now.By == Rule::Old      ? holdOutAsOld(Columns, Wanted.share())
             : Now.By == Rule::Places ? takeByPlaces()
                                      : takeByKeys();
  }
  // The end of a text is what it has always been.
  if (uint64_t Start = All.End - Chosen.countHeld();
      Now.By == Rule::Old && First.isText() &&
      Chosen.ranges(true, All.End) == std::vector{Range{Start, All.End}}) {
    Now.By = Rule::Last;
    Chosen = takeEnd({});
  }
  if (Now.By != Rule::None) {
    checkBothSides(Chosen);
    for (const Exposure &Set : Related)
      if (Set.Seen.IsDistinct && Set.Whole &&
          !Set.Whole->matches(Now.Whole.value()) &&
          search(Set.Seen, &Chosen) >= 0.5)
        refuse("many have changed their side, since their labels, names or "
               "groups have changed, or since they have been repeated",
               "restore those");
  }
  trace(Chosen);

  Past = std::move(Others);
  Past.push_back(std::move(Now));
  if (Past.size() > MostSets)
    Past.erase(Past.begin());
  return Chosen;
}

Sides holdOut(std::span<const Column> Columns, const abi::Holdout &Wanted,
              const Assurances &Given, std::vector<Exposure> &Past) {
  return Divider(Columns, Wanted, Given).divide(Past);
}

} // namespace ingot::runtime
