#include "runtime/io/tables/Table.h"

#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace ingot::runtime {

using Json = nlohmann::json;

DataType Field::storedType() const {
  if (As == Use::Group || (As == Use::Number && Type == DataType::I64))
    return DataType::I64;
  bool FitsSingle = Type == DataType::F32 || sizeOf(Type) == 1;
  return As == Use::Category || FitsSingle ? DataType::F32 : DataType::F64;
}

Selection TableRequest::selection() const {
  Selection Wanted = {{}, Layout, IsNew};
  for (const Field &Next : Fields)
    Wanted.Columns.push_back(Next.Name);
  return Wanted;
}

std::string TableRequest::recipe() const {
  std::string Text =
      fmt::format("table 1 {} {:?}", IsNew, Layout.SerializeAsString());
  for (const Field &Next : Fields) {
    Text +=
        fmt::format(" {:?} {} {} {} {} {}", Next.Name,
                    static_cast<int>(Next.As), static_cast<int>(Next.IfMissing),
                    nameOf(Next.Type), Next.Width, Next.Inner);
    if (Next.Step != 0)
      Text += fmt::format(" by {}", Next.Step);
    if (Next.Marks)
      Text += fmt::format(" [{:?}]", fmt::join(*Next.Marks, " "));
  }
  return Text;
}

std::vector<size_t> TableRequest::offsets() const {
  std::vector<size_t> Offsets = {sizeof(RowTag)};
  for (const Field &Next : Fields)
    Offsets.push_back(Offsets.back() + Next.Width * sizeOf(Next.storedType()));
  return Offsets;
}

Choices TableRequest::stated() const {
  Choices Stated;
  if (Layout.has_decimal())
    Stated[DecimalMark] = Layout.decimal() == HabitChoices[DecimalMark][1];
  if (Layout.has_dates())
    Stated[DateOrder] = Layout.dates() == HabitChoices[DateOrder][1];
  return Stated;
}

void TableRequest::state(Habit Which, size_t Choice) {
  *(Which == DecimalMark ? Layout.mutable_decimal() : Layout.mutable_dates()) =
      HabitChoices.at(Which).at(Choice);
}

uint64_t keyOf(std::string_view Category) {
  if (std::optional<int64_t> Whole = parseNumber<int64_t>(Category))
    return keyOf(*Whole);
  std::string Folded = foldCategory(Category);
  if (std::optional<double> Number = parseNumber<double>(Folded);
      Number && std::abs(*Number) < 0x1p53)
    return keyOf(*Number);
  return hashOf(Folded);
}

/// Calls \p Visit with each of the facts, always in one order.
template <typename Facts>
static void forEachFact(Facts &All, const auto &Visit) {
  auto VisitCell = [&](auto &Cell) {
    bool IsThere = Cell.has_value();
    Visit(IsThere);
    if constexpr (!std::is_const_v<Facts>)
      if (IsThere)
        Cell.emplace();
    if (!Cell)
      return;
    Visit(Cell->Row);
    Visit(Cell->Column);
    Visit(Cell->Text);
  };
  Visit(All.Rows);
  Visit(All.Dropped);
  Visit(All.Names);
  Visit(All.Remarks);
  Visit(All.Found.HasFractions);
  for (auto &Own : All.Found.Habits) {
    for (auto *Cell :
         {&Own.Shows.front(), &Own.Shows.back(), &Own.Doubt, &Own.RealDoubt})
      VisitCell(*Cell);
    Visit(Own.Misfit);
  }
  for (auto &Own : All.Found.Columns) {
    VisitCell(Own.Marked);
    VisitCell(Own.Plain);
    Visit(Own.Unit);
  }
}

// The facts are a list in CBOR, which is followed by its size.
void TableFacts::write(Sink &To) const {
  Json List;
  forEachFact(*this, [&](const auto &Fact) { List.emplace_back(Fact); });
  std::vector<uint8_t> Bytes = Json::to_cbor(List);
  To.add(Bytes.data(), Bytes.size());
  To.addValue<uint64_t>(Bytes.size());
}

Table::Table(const std::string &Path, SharedBytes Bytes,
             const TableRequest &Request)
    : Content(std::move(Bytes)), Offsets(Request.offsets()) {
  auto Require = [&](bool Holds) {
    if (!Holds)
      throw Error("the cache's copy of '{}' is damaged; empty the cache folder",
                  Path);
  };
  std::span<const std::byte> Rest = Content.Bytes;
  Require(Rest.size() >= sizeof(uint64_t));
  auto Size = loadUnaligned<uint64_t>(Rest.last(sizeof(uint64_t)).data());
  Rest = Rest.first(Rest.size() - sizeof(uint64_t));
  Require(Size <= Rest.size());
  Found.Path = Path;
  Found.Columns.resize(Request.Fields.size());
  try {
    Json List = Json::from_cbor(asText(Rest.last(Size)));
    size_t Next = 0;
    forEachFact(static_cast<TableFacts &>(*this),
                [&](auto &Fact) { List.at(Next++).get_to(Fact); });
  } catch (const Json::exception &) {
    Require(false);
  }
  Require(Names.size() == Request.Fields.size() &&
          Rows == (Rest.size() - Size) / rowBytes());
}

} // namespace ingot::runtime
