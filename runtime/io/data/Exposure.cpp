#include "runtime/io/data/Exposure.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace ingot::runtime {

using Json = nlohmann::json;

static constexpr std::array<std::string_view, 6> RuleNames = {
    "none", "keys", "groups", "places", "last", "0.1"};

static void forEachStamp(auto &Set, const auto &Visit) {
  Visit("whole", Set.Whole);
  Visit("trained", Set.Trained);
  Visit("held", Set.Held);
}

static Json encode(const Exposure &Set) {
  Json Entry = {{"rule", RuleNames.at(static_cast<size_t>(Set.By))}};
  if (Set.Share)
    Entry["share"] = *Set.Share;
  if (!Set.Column.empty())
    Entry["column"] = Set.Column;
  forEachStamp(Set, [&](const char *Key, const std::optional<Stamp> &Own) {
    if (Own)
      Entry[Key] = Own->text();
  });
  if (!Set.Seen.Bits.empty())
    Entry["trace"] = {Set.Seen.IsDistinct, Set.Seen.Limit, Set.Seen.Bits};
  for (auto [Head, Place, Version] : Set.Files)
    Entry["files"].push_back({Head, Place, Version});
  if (Set.OldSamples != 0)
    Entry["samples"] = {Set.OldSamples, Set.OldShuffle};
  return Entry;
}

[[noreturn]] static void failDamaged() {
  throw Error(
      "the weights' metadata '{}' is damaged: it is not the JSON that a "
      "run writes",
      ExposureKey);
}

static Exposure decode(const Json &Entry) {
  Exposure Set;
  const auto *Name =
      std::ranges::find(RuleNames, Entry.at("rule").get<std::string>());
  if (Name == RuleNames.end())
    failDamaged();
  Set.By = static_cast<Exposure::Rule>(Name - RuleNames.begin());
  if (Entry.contains("share"))
    Set.Share = Entry["share"].get<double>();
  Set.Column = Entry.value("column", "");
  forEachStamp(Set, [&](const char *Key, std::optional<Stamp> &Own) {
    Own = Stamp::parse(Entry.value(Key, ""));
  });
  if (Entry.contains("trace"))
    std::tie(Set.Seen.IsDistinct, Set.Seen.Limit, Set.Seen.Bits) =
        Entry["trace"].get<std::tuple<bool, uint64_t, std::string>>();
  for (const Json &File : Entry.value("files", Json::array()))
    Set.Files.push_back({File.at(0), File.at(1), File.at(2)});
  std::tie(Set.OldSamples, Set.OldShuffle) =
      Entry.value("samples", std::pair<uint64_t, bool>());
  if (double Share = Set.Share.value_or(0); !(Share >= 0 && Share < 1))
    failDamaged();
  return Set;
}

std::vector<Exposure> findExposures(const Learned &Saved) {
  std::vector<Exposure> All;
  auto Found = Saved.find(ExposureKey);
  if (Found == Saved.end())
    return All;
  try {
    constexpr int Depth = 5;
    for (const Json &Entry :
         Json::parse(Found->second, [](int Level, Json::parse_event_t, Json &) {
           return Level <= Depth;
         }))
      All.push_back(decode(Entry));
  } catch (const Json::exception &) {
    failDamaged();
  }
  return All;
}

void saveExposures(Learned &Saved, std::span<const Exposure> All) {
  Json List = Json::array();
  for (const Exposure &Set : All)
    List.push_back(encode(Set));
  Saved[ExposureKey] = List.dump();
}

} // namespace ingot::runtime
