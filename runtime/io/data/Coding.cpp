#include "runtime/io/data/Coding.h"

#include "runtime/support/Error.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace ingot::runtime {

static const std::string *findEntry(const Learned &Saved, std::string_view Key,
                                    std::string_view Input) {
  auto Entry = Saved.find(fmt::format("{}{}", Key, Input));
  return Entry == Saved.end() ? nullptr : &Entry->second;
}

std::optional<std::string> findVocabulary(const Learned &Saved,
                                          std::string_view Input) {
  const std::string *Text = findEntry(Saved, VocabularyKey, Input);
  return Text ? std::optional(*Text) : std::nullopt;
}

void saveVocabulary(Learned &Saved, std::string_view Input,
                    std::string_view Vocabulary) {
  Saved[fmt::format("{}{}", VocabularyKey, Input)] = Vocabulary;
}

static Coding parseCoding(const std::string &Text) {
  using nlohmann::json;
  constexpr int Depth = 3;
  json Saved = json::parse(Text, [](int Level, json::parse_event_t, json &) {
    return Level <= Depth;
  });
  Coding Code;
  Saved.at("columns").get_to(Code.Columns);
  Saved.at("means").get_to(Code.Means);
  Saved.at("deviations").get_to(Code.Deviations);
  Saved.at("categories").get_to(Code.Categories);
  Code.Width = Saved.value("width", Code.Width);
  Code.DateColumns = Saved.value("date_columns", Code.DateColumns);
  for (Habit Which : {DecimalMark, DateOrder})
    if (Saved.contains(HabitNames.at(Which)))
      Code.Habits.at(Which) =
          Saved[HabitNames.at(Which)] == HabitChoices.at(Which)[1];
  return Code;
}

static bool isWhole(const Coding &Code) {
  size_t Count = std::max<size_t>(Code.Columns.size(), 1);
  return Code.Width >= 1 && Code.Width <= UINT32_MAX &&
         (Code.Means.empty() || Code.Means.size() == Count * Code.Width) &&
         (Code.Categories.empty() || Code.Categories.size() == Count) &&
         (Code.Deviations.empty() ||
          Code.Deviations.size() == Code.Means.size()) &&
         std::ranges::all_of(Code.Deviations, [](double D) { return D > 0; });
}

std::optional<Coding> findCoding(const Learned &Saved, std::string_view Input) {
  const std::string *Text = findEntry(Saved, CodingKey, Input);
  if (!Text)
    return std::nullopt;
  std::string Cause = "its lists do not agree";
  try {
    if (Coding Code = parseCoding(*Text); isWhole(Code))
      return Code;
  } catch (const nlohmann::json::exception &) {
    Cause = "it is not the JSON that a run writes";
  }
  throw Error("the weights' metadata '{}{}' is damaged: {}", CodingKey, Input,
              Cause);
}

void saveCoding(Learned &Saved, std::string_view Input, const Coding &Code) {
  nlohmann::json Entry = {{"columns", Code.Columns},
                          {"means", Code.Means},
                          {"deviations", Code.Deviations},
                          {"categories", Code.Categories}};
  if (Code.Width != 1)
    Entry["width"] = Code.Width;
  if (!Code.DateColumns.empty())
    Entry["date_columns"] = Code.DateColumns;
  for (Habit Which : {DecimalMark, DateOrder})
    if (std::optional<size_t> Choice = Code.Habits.at(Which))
      Entry[HabitNames.at(Which)] = HabitChoices.at(Which).at(*Choice);
  Saved[fmt::format("{}{}", CodingKey, Input)] = Entry.dump();
}

} // namespace ingot::runtime
