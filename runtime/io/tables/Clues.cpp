#include "runtime/io/tables/Clues.h"

#include "runtime/io/tables/TableFile.h"
#include "runtime/support/Error.h"

namespace ingot::runtime {

static std::string cite(const Sighting &Cell) {
  return fmt::format("{} in row {}", quoteCell(Cell.Text), Cell.Row);
}

static std::string blame(const std::string &Path, const Sighting &Cell) {
  return fmt::format("{}: {}", describeCell(Path, Cell.Row, Cell.Column),
                     quoteCell(Cell.Text));
}

static const char *describe(Habit Which, size_t Choice) {
  constexpr std::array<std::array<const char *, 2>, HabitCount> Phrases = {
      {{"a decimal point", "a decimal comma"},
       {"the day first", "the month first"}}};
  return Phrases.at(Which).at(Choice);
}

void Clues::show(Habit Which, size_t Choice, Sighting Cell) {
  std::array<std::optional<Sighting>, 2> &Shows = Habits.at(Which).Shows;
  if (const std::optional<Sighting> &Other = Shows.at(1 - Choice))
    throw Error("{} has {}, but {} has {}; write them all one way",
                blame(Path, Cell), describe(Which, Choice), cite(*Other),
                describe(Which, 1 - Choice));
  if (!Shows.at(Choice))
    Shows.at(Choice) = std::move(Cell);
}

void Clues::noteUnit(size_t Field, std::string_view Unit, Sighting Cell) {
  Units &Own = Columns[Field];
  // A sign of money may be left out, but a percentage or a date is another
  // number without its own.
  auto IsNeeded = [](std::string_view Sign) {
    return Sign == PercentUnit || Sign == DateUnit;
  };
  const Sighting *Other = nullptr;
  if (Own.Marked && Unit != Own.Unit && (!Unit.empty() || IsNeeded(Own.Unit)))
    Other = &*Own.Marked;
  else if (Own.Plain && IsNeeded(Unit))
    Other = &*Own.Plain;
  if (Other)
    throw Error("{} is not in the unit of {}; write them all one way",
                blame(Path, Cell), cite(*Other));
  if (std::optional<Sighting> &First = Unit.empty() ? Own.Plain : Own.Marked;
      !First)
    First = std::move(Cell);
  if (!Unit.empty())
    Own.Unit = Unit;
}

void Clues::add(const Clues &Later, uint64_t Before) {
  auto Moved = [&](Sighting Cell) {
    Cell.Row += Before;
    return Cell;
  };
  for (Habit Which : {DecimalMark, DateOrder}) {
    const Evidence &New = Later.Habits.at(Which);
    Evidence &Own = Habits.at(Which);
    for (size_t Choice : {0, 1})
      if (const std::optional<Sighting> &Cell = New.Shows.at(Choice))
        show(Which, Choice, Moved(*Cell));
    if (!Own.Doubt && New.Doubt)
      Own.Doubt = Moved(*New.Doubt);
    if (!Own.RealDoubt && New.RealDoubt)
      Own.RealDoubt = Moved(*New.RealDoubt);
    Own.Misfit |= New.Misfit;
  }
  for (size_t Field = 0; Field < Columns.size(); ++Field) {
    const Units &New = Later.Columns[Field];
    if (New.Plain)
      noteUnit(Field, "", Moved(*New.Plain));
    if (New.Marked)
      noteUnit(Field, New.Unit, Moved(*New.Marked));
  }
  HasFractions |= Later.HasFractions;
}

static std::string adviseStating(Habit Which) {
  return fmt::format(R"(give the reader {0} = "{1}" or {0} = "{2}")",
                     HabitNames.at(Which), HabitChoices.at(Which)[0],
                     HabitChoices.at(Which)[1]);
}

std::optional<size_t> settle(const Clues &Found, Habit Which,
                             std::optional<size_t> Trained,
                             std::optional<size_t> Usual) {
  const Evidence &Own = Found.Habits.at(Which);
  if (!Own.Doubt)
    return std::nullopt;
  for (size_t Choice : {0, 1})
    if (const std::optional<Sighting> &Cell = Own.Shows.at(Choice);
        Cell && Trained && Trained != Choice)
      throw Error("{} has {}, but the training data had {}, and {} can be read "
                  "either way; write this file as that one was, or {}",
                  blame(Found.Path, *Cell), describe(Which, Choice),
                  describe(Which, *Trained), cite(*Own.Doubt),
                  adviseStating(Which));
  for (std::optional<size_t> Choice : {Own.shown(), Trained, Usual})
    if (Choice)
      return Choice;
  if (!Own.RealDoubt)
    return 0;
  Readings Both = readNumber(Own.RealDoubt->Text);
  throw Error("{} {}, and no other cell shows which; {}",
              blame(Found.Path, *Own.RealDoubt),
              Which == DateOrder
                  ? "may have the day or the month first"
                  : fmt::format("may be {} or {}", Both.Values[0].value_or(0),
                                Both.Values[1].value_or(0)),
              adviseStating(Which));
}

} // namespace ingot::runtime
