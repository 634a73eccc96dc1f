#include "runtime/io/tables/RowEncoder.h"

#include "runtime/io/tables/ShortText.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::runtime {

uint32_t Dictionary::add(std::string_view Name) {
  if (std::optional<uint32_t> Known = find(Name))
    return *Known;
  return Ids.emplace(Names.emplace_back(Name), Ids.size()).first->second;
}

RowEncoder::RowEncoder(const TableFile &File, const TableRequest &Request)
    : Names(Request.Fields.size()), File(File), Fields(Request.Fields),
      IsNew(Request.IsNew), Stated(Request.stated()),
      Offsets(Request.offsets()) {
  Found.Path = File.Path;
  Found.Columns.resize(Fields.size());
  for (const Field &Next : Fields) {
    Shortcuts.push_back({.Offset = Offsets[Types.size()]});
    Types.push_back(Next.storedType());
    MayDrop |= Next.IfMissing == Field::Missing::Drop;
    std::vector<double> &Numbers = MarkedNumbers.emplace_back();
    for (const std::string &Mark :
         Next.Marks.value_or(std::vector<std::string>()))
      if (std::optional<double> Value = valueOfName(Mark))
        Numbers.push_back(*Value);
  }
}

void RowEncoder::fail(size_t Column, std::string_view Fault) const {
  throw Error("{}: {}", describeCell(File.Path, Number, Fields[Column].Name),
              Fault);
}

bool RowEncoder::isMissing(const Cell &Value, size_t Column) const {
  const Field &Own = Fields[Column];
  std::string_view Text = Value.Text;
  if (Value.Is == Cell::Kind::Text && !Own.Marks && !Text.empty() &&
      Text.back() >= '0' && Text.back() <= '9')
    return false;
  if (Value.Is == Cell::Kind::Null || std::isnan(Value.Real))
    return true;
  if (Value.Is == Cell::Kind::Text &&
      (Text.empty() ||
       (Own.Marks && std::ranges::count(*Own.Marks, Text) != 0) ||
       (Own.As == Field::Use::Number ? isMissingNumber(Text)
                                     : !Own.Marks && isMissingMark(Text))))
    return true;
  const std::vector<double> &Numbers = MarkedNumbers[Column];
  return !Numbers.empty() &&
         std::ranges::count(Numbers, valueOfName(Value.spell())) != 0;
}

/// As many cells as the field is wide, or fewer if its length varies.
std::span<const Cell> RowEncoder::valuesOf(const Rows &Row, size_t Column) {
  const Cell &Whole = Row.Cells[Column];
  const Field &Own = Fields[Column];
  std::span<const Cell> Values(&Whole, 1);
  if (Whole.Is == Cell::Kind::List) {
    Values =
        std::span(Row.Items).subspan(Whole.Items.First, Whole.Items.size());
  } else if (Own.Width == 1 && Own.Step == 0) {
    return Values;
  } else if (isMissing(Whole, Column)) {
    Spare.assign(Own.Width, Whole);
    return Spare;
  } else if (Whole.Text.starts_with('[')) {
    // Python writes a list into a CSV file so.
    Spare.clear();
    for (size_t Start = 0, End = 0;
         (Start = Whole.Text.find_first_not_of("[], \n", End)) !=
         std::string_view::npos;) {
      End = Whole.Text.find_first_of("[], \n", Start);
      Spare.push_back(Cell::ofText(Whole.Text.substr(Start, End - Start)));
    }
    Values = Spare;
  }
  if (Own.Step != 0 && Values.size() > Own.Width)
    fail(Column,
         fmt::format("the list has the length {0}, but its input takes at most "
                     "{1}; shorten it, or declare the input with <={0}",
                     (Values.size() + Own.Step - 1) / Own.Step,
                     Own.Width / Own.Step));
  if (Own.Step != 0 ? Values.size() % Own.Step != 0
                    : Values.size() != Own.Width)
    fail(Column,
         fmt::format("the cell has {} value{}, but its input takes {} {}{}",
                     Values.size(), Values.size() == 1 ? "" : "s",
                     Own.Step != 0 ? Own.Step : Own.Width,
                     Own.Step != 0 ? "for each place" : "from each column",
                     Whole.Is == Cell::Kind::List && Own.Step == 0
                         ? "; for lists whose lengths vary, declare the "
                           "longest, as in i32[<=64]"
                         : ""));
  if (Whole.Is == Cell::Kind::List && Whole.Integer != 0 &&
      Whole.Integer != Own.Inner)
    fail(Column,
         fmt::format("the cell's inner lists do not each have {} values, "
                     "as its input's last axis does",
                     Own.Inner));
  return Values;
}

bool RowEncoder::fits(double Value, size_t Column) const {
  DataType Type = Fields[Column].Type;
  if (Type == DataType::F64 || Type == DataType::F32)
    return std::isfinite(Type == DataType::F32 ? static_cast<float>(Value)
                                               : Value);
  std::array<std::byte, sizeof(double)> Narrow{};
  bool Exact = convert(DataType::F64, reinterpret_cast<std::byte *>(&Value),
                       Type, Narrow.data(), 1);
  return isFloat(Type) ? allFinite(Type, std::span(Narrow).first(sizeOf(Type)))
                       : Exact && std::abs(Value) < 0x1p53;
}

/// Until a file's habit is settled, a doubtful cell is read the first way.
double RowEncoder::choose(std::string_view Text, const Readings &Read,
                          size_t Column) {
  auto [First, Second] = Read.Values;
  if (!First && !Second)
    fail(Column,
         fmt::format("{} is not a number; correct the cell, name it in "
                     "`missing_marks` if it stands for no value, or read the "
                     "column with categories = true",
                     quoteCell(Text)));
  if (std::optional<size_t> Choice = Stated.at(Read.Under)) {
    if (std::optional<double> Value = Read.Values.at(*Choice))
      return *Value;
    fail(Column, fmt::format(R"({} cannot be read with {} = "{}")",
                             quoteCell(Text), HabitNames.at(Read.Under),
                             HabitChoices.at(Read.Under).at(*Choice)));
  }
  Evidence &Own = Found.Habits.at(Read.Under);
  if (!First || !Second) {
    if (!Own.Shows.at(First ? 0 : 1))
      Found.show(Read.Under, First ? 0 : 1, sighting(Text, Column));
    return First ? *First : Second.value_or(0);
  }
  if (*First == *Second)
    return *First;
  if (!Own.Doubt)
    Own.Doubt = sighting(Text, Column);
  // Semicolons come from where the comma is the decimal mark.
  if (!Own.RealDoubt && (Read.Under == DateOrder || File.HasSemicolons ||
                         Text.find(',') != std::string_view::npos))
    Own.RealDoubt = sighting(Text, Column);
  bool Fits = fits(*First, Column);
  Own.Misfit |= !Fits;
  return Fits ? *First : 0;
}

double RowEncoder::readText(std::string_view Text, size_t Column) {
  if (Found.Columns[Column].Plain && Mark == '.' &&
      (TakesThreePlaces || Text.size() < 4 || Text[Text.size() - 4] != '.'))
    if (std::optional<double> Value = parseNumber<double>(Text);
        Value && std::isfinite(*Value))
      return *Value;

  Readings Read = readNumber(Text);
  double Value = choose(Text, Read, Column);
  const Units &Seen = Found.Columns[Column];
  if (Read.Unit.empty() ? !Seen.Plain && Value != 0 : Read.Unit != Seen.Unit)
    Found.noteUnit(Column, Read.Unit, sighting(Text, Column));
  return Value;
}

template <typename T>
static void put(T Value, std::byte *To) {
  std::memcpy(To, &Value, sizeof(Value));
}

void RowEncoder::storeMissing(const Cell &Value, size_t Column, std::byte *To) {
  const Field &Own = Fields[Column];
  bool IsNumber = Own.As == Field::Use::Number;
  if (Own.IfMissing == Field::Missing::Refuse && (Tag & BlankRow) == 0) {
    std::string Text = Value.spell();
    fail(Column,
         fmt::format(
             "the value is missing ({}); fill it in{}{}",
             Text.empty() ? "the cell is empty" : Text,
             Own.As == Field::Use::Group ? ""
             : IsNumber
                 ? R"(, or give the reader missing = "drop" or "mean")"
                 : R"(, or give the reader missing = "drop" or "category")",
             IsNumber || Value.Text.empty()
                 ? ""
                 : "; if it is a name, give missing_marks = []"));
  }
  if (Own.IfMissing == Field::Missing::Blank)
    Tag |= BlankRow;
  if (Types[Column] == DataType::F64)
    put<double>(NAN, To);
  else if (Types[Column] == DataType::I64)
    put<int64_t>(0, To);
  else if (IsNumber || (Tag & BlankRow) != 0)
    put<float>(NAN, To);
  else
    put(static_cast<float>(Names[Column].add("")), To);
}

void RowEncoder::store(const Cell &Value, size_t Column, std::byte *To) {
  const Field &Own = Fields[Column];
  bool IsText = Value.Is == Cell::Kind::Text;
  if (Own.As == Field::Use::Group)
    return put(keyOf(Value.spell()), To);
  if (Own.As == Field::Use::Category)
    return put(static_cast<float>(IsText ? Names[Column].add(Value.Text)
                                         : Names[Column].add(Value.spell())),
               To);

  bool IsReal = Value.Is == Cell::Kind::Real || Value.Is == Cell::Kind::Single;
  if (Types[Column] == DataType::I64 && !IsReal)
    if (std::optional<int64_t> Whole =
            IsText ? parseNumber<int64_t>(Value.Text) : Value.Integer)
      return put(*Whole, To);
  double Read = IsReal ? Value.Real : static_cast<double>(Value.Integer);
  if (IsText) {
    Read = readText(Value.Text, Column);
  } else {
    if (Value.Is == Cell::Kind::Single && Own.Type == DataType::F64)
      Read = parseNumber<double>(Value.spell()).value_or(Read);
    Found.HasFractions |= IsReal && Read != std::trunc(Read);
    if (!Found.Columns[Column].Plain && Read != 0)
      Found.noteUnit(Column, "", sighting(Value.spell(), Column));
  }
  if (!fits(Read, Column))
    fail(Column,
         fmt::format(
             "the input's type, {}, cannot hold {}; correct the "
             "cell, or change the type",
             nameOf(Own.Type == DataType::F64 ? DataType::F32 : Own.Type),
             quoteCell(Value.spell())));
  if (Types[Column] == DataType::F32)
    put(static_cast<float>(Read), To);
  else if (Types[Column] == DataType::F64)
    put(Read, To);
  else
    put(static_cast<int64_t>(Read), To);
}

RowEncoder::RecentName &
RowEncoder::recentName(const std::array<uint64_t, 2> &Words, size_t Column) {
  constexpr uint64_t Odd = 0x9e3779b97f4a7c15;
  uint64_t Hash = (Words[0] * Odd ^ std::rotr(Words[1], 32) ^ Column) * Odd;
  return RecentNames[(Hash >> 54) % RecentNames.size()];
}

/// After a cell has been read the long way.
void RowEncoder::openShortcut(size_t Column) {
  const Evidence &Seen = Found.Habits[DecimalMark];
  if (std::optional<size_t> Choice =
          Stated[DecimalMark] ? Stated[DecimalMark] : Seen.shown())
    Mark = *HabitChoices[DecimalMark].at(*Choice);
  TakesThreePlaces = Stated[DecimalMark] || (Mark == '.' && Seen.Doubt);

  const Field &Own = Fields[Column];
  Shortcut &Way = Shortcuts[Column];
  if (Own.Width != 1 || Own.Step != 0 || Way.Is != Shortcut::Kind::None)
    return;
  if (Own.As == Field::Use::Category)
    Way.Is = Shortcut::Kind::Category;
  if (Own.As != Field::Use::Number || !Found.Columns[Column].Plain ||
      !MarkedNumbers[Column].empty())
    return;
  if (Own.Type == DataType::I32 || Own.Type == DataType::U8)
    Way.Largest = Own.Type == DataType::U8 ? UINT8_MAX : INT32_MAX;
  else if (Own.Type != DataType::F32 && Own.Type != DataType::F64)
    return;
  Way.Is = Types[Column] == DataType::F32 ? Shortcut::Kind::Single
                                          : Shortcut::Kind::Double;
}

/// From \p Column on. Gives the first column that takes the long way.
size_t RowEncoder::storeQuickly(std::span<const Cell> Cells, size_t Column,
                                std::byte *Row) {
  // A store of bytes may change any member, for all that the compiler knows.
  const std::string_view Content = File.Content;
  const Shortcut *Ways = Shortcuts.data();
  const char OwnMark = Mark;
  const int DoubtfulPlaces = TakesThreePlaces ? INT_MAX : 3;
  for (; Column < Cells.size(); ++Column) {
    std::string_view Text = Cells[Column].Text;
    const Shortcut &Way = Ways[Column];
    if (Way.Is == Shortcut::Kind::None || !ShortText::suits(Text, Content))
      break;
    if (Way.Is == Shortcut::Kind::Category) {
      std::array<uint64_t, 2> Words = ShortText(Text).words();
      const RecentName &Known = recentName(Words, Column);
      if (((Known.Words[0] ^ Words[0]) | (Known.Words[1] ^ Words[1]) |
           (Known.Column ^ Column)) != 0)
        break;
      put(Known.Place, Row + Way.Offset);
      continue;
    }
    std::optional<ShortText::Decimal> Read = ShortText(Text).asDecimal(OwnMark);
    if (!Read || Read->Places == DoubtfulPlaces ||
        (Way.Largest &&
         (Read->Places > 0 || Read->Value < 0 || Read->Value > *Way.Largest)))
      break;
    if (Way.Is == Shortcut::Kind::Single)
      put(static_cast<float>(Read->Value), Row + Way.Offset);
    else
      put(Read->Value, Row + Way.Offset);
  }
  return Column;
}

void RowEncoder::storeAll(const Rows &Row, size_t Column, std::byte *To) {
  std::span<const Cell> Values = valuesOf(Row, Column);
  for (const Cell &Value : Values) {
    if (isMissing(Value, Column)) {
      storeMissing(Value, Column, To);
    } else {
      store(Value, Column, To);
      if (Shortcuts[Column].Is == Shortcut::Kind::Category &&
          ShortText::suits(Value.Text, File.Content)) {
        std::array<uint64_t, 2> Words = ShortText(Value.Text).words();
        recentName(Words, Column) = {Words, static_cast<uint32_t>(Column),
                                     loadUnaligned<float>(To)};
      }
    }
    To += Types[Column] == DataType::F32 ? sizeof(float) : sizeof(double);
  }
  if (Values.size() < Fields[Column].Width)
    fillPadding(Types[Column], To, Fields[Column].Width - Values.size());
  if (Row.Cells[Column].Is == Cell::Kind::Text)
    openShortcut(Column);
}

bool RowEncoder::drops(const Rows &Row) {
  for (size_t Column = 0; Column < Fields.size(); ++Column)
    if (Fields[Column].IfMissing == Field::Missing::Drop)
      for (const Cell &Value : valuesOf(Row, Column))
        if (isMissing(Value, Column))
          return true;
  return false;
}

void RowEncoder::add(const Rows &Row) {
  Number = Row.Number;
  if (!Row.Fault.empty())
    Row.check(File.Path);
  if (Row.IsEmpty && !IsNew) {
    EndsInGap = true;
    return;
  }
  Tag = static_cast<RowTag>(Number << RowTagFlags) | (EndsInGap ? AfterGap : 0);
  // A spreadsheet leaves empty records behind, which are no error.
  if (Row.IsEmpty &&
      std::ranges::count(Fields, Field::Missing::Keep, &Field::IfMissing) !=
          std::ssize(Fields))
    Tag |= BlankRow;
  if (Used + Offsets.back() > Capacity) {
    constexpr size_t UsualBytes = 1 << 21;
    Capacity = std::max(UsualBytes, 2 * (Used + Offsets.back()));
    auto Old = std::exchange(
        Buffer, std::make_unique_for_overwrite<std::byte[]>(Capacity));
    std::copy_n(Old.get(), Used, Buffer.get());
  }

  std::byte *To = &Buffer[Used];
  // A row that is dropped must leave no trace, and no shortcut leaves any.
  bool IsKept = !MayDrop;
  for (size_t Column = storeQuickly(Row.Cells, 0, To);
       Column < Row.Cells.size();
       Column = storeQuickly(Row.Cells, Column + 1, To)) {
    if (!std::exchange(IsKept, true) && drops(Row)) {
      ++Dropped;
      EndsInGap = true;
      return;
    }
    storeAll(Row, Column, To + Offsets[Column]);
  }
  put(Tag, To);
  Used += Offsets.back();
  EndsInGap = false;
}

bool RowEncoder::looksLikeData(const Rows &Row) const {
  bool HasValue = false;
  for (size_t Column = 0; Row.Fault.empty() && Column < Fields.size();
       ++Column) {
    const Cell &Value = Row.Cells[Column];
    if (isMissing(Value, Column))
      continue;
    HasValue = true;
    if (Readings Read = readNumber(Value.Text);
        Value.Is == Cell::Kind::Text && Fields[Column].Width == 1 &&
        Fields[Column].Step == 0 && Fields[Column].As == Field::Use::Number &&
        !Read.Values[0] && !Read.Values[1])
      return false;
  }
  return HasValue;
}

} // namespace ingot::runtime
