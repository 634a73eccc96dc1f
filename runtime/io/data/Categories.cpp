#include "runtime/io/data/Categories.h"

#include "runtime/io/tables/Numbers.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::runtime {

std::vector<std::string> sortCategories(const std::set<std::string> &Names) {
  std::vector<std::pair<double, const std::string *>> Ranked;
  bool AreNumbers = true;
  for (const std::string &Name : Names) {
    if (Name.empty())
      continue;
    std::optional<double> Value = AreNumbers ? valueOfName(Name) : std::nullopt;
    AreNumbers = Value.has_value();
    Ranked.emplace_back(Value.value_or(0), &Name);
  }
  if (AreNumbers)
    std::ranges::sort(Ranked, [](const auto &A, const auto &B) {
      return std::tie(A.first, *A.second) < std::tie(B.first, *B.second);
    });
  std::vector<std::string> Sorted;
  Sorted.reserve(Names.size());
  for (auto [Value, Name] : Ranked)
    Sorted.push_back(*Name);
  Sorted.resize(Names.size());
  return Sorted;
}

void warnOfTwins(std::span<const std::string> Names, std::string_view Column,
                 std::string_view Path) {
  std::unordered_map<std::string, const std::string *> Spellings;
  for (const std::string &Name : Names)
    if (auto [First, IsNew] = Spellings.emplace(foldCategory(Name), &Name);
        !IsNew)
      return warn(fmt::format("'{}', column '{}': {:?} and {:?} are two "
                              "categories; if they are one, spell them alike",
                              Path, Column, *First->second, Name));
}

CategoryIndex::CategoryIndex(std::span<const std::string> Names)
    : Names(Names) {
  for (size_t Id = 0; Id < Names.size(); ++Id)
    Exact.emplace(Names[Id], Id);
}

std::vector<uint32_t> CategoryIndex::find(const std::string &Text) const {
  if (auto Found = Exact.find(Text); Found != Exact.end())
    return {Found->second};
  std::call_once(Folded, [&] {
    for (size_t Id = 0; Id < Names.size(); ++Id)
      Twins.emplace(foldCategory(Names[Id]), Id);
  });
  std::vector<uint32_t> Ids;
  for (auto [Next, End] = Twins.equal_range(foldCategory(Text)); Next != End;
       ++Next)
    Ids.push_back(Next->second);
  return Ids;
}

} // namespace ingot::runtime
