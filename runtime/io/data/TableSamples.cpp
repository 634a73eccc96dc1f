#include "runtime/io/data/TableSamples.h"

#include "runtime/io/data/Codebook.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>

namespace ingot::runtime {

TableSamples::TableSamples(std::shared_ptr<const Table> From,
                           std::shared_ptr<const TableReading> Reading)
    : Cells(std::move(From)), How(std::move(Reading)),
      Elements(How->Into.elements()) {
  for (size_t Column = 0; Column < How->Indices.size(); ++Column) {
    const std::vector<std::string> &Known = How->Code.Categories[Column];
    std::vector<uint32_t> &Own = Ids.emplace_back();
    for (const std::string &Name : namesOf(Column)) {
      std::vector<uint32_t> Found = How->Indices[Column].find(Name);
      if (Found.size() > 1)
        throw Error("{} may be the category {:?} or {:?}, which training kept "
                    "apart; spell it as one of them",
                    describeFirst(Column, Own.size()), Known[Found[0]],
                    Known[Found[1]]);
      Own.push_back(Found.empty() ? Known.size() : Found.front());
    }
  }
}

void TableSamples::forEachPlace(size_t Column, const auto &Visit) const {
  for (uint64_t Row = 0; Row < Cells->Rows; ++Row)
    for (uint64_t I = 0; I < How->Width; ++I)
      if (float Place = placeOf(Row, Column * How->Width + I);
          !std::isnan(Place) && !Visit(Row, static_cast<size_t>(Place)))
        return;
}

std::string TableSamples::describeFirst(size_t Column, size_t Place) const {
  uint64_t First = 0;
  forEachPlace(Column, [&](uint64_t Row, size_t Own) {
    First = Row;
    return Own != Place;
  });
  const std::string &Name = namesOf(Column)[Place];
  return fmt::format(
      "{}: {}",
      describeCell(Cells->path(), Cells->numberOf(First),
                   How->Reader.columns(static_cast<int>(Column))),
      Name.empty() ? "a missing value" : quoteCell(Name));
}

void TableSamples::checkUnknown(size_t Column) const {
  // Fewer say nothing about a column.
  constexpr uint64_t LeastUnknown = 3;
  const std::vector<std::string> &Known = How->Code.Categories[Column];
  size_t Place =
      std::ranges::find(Ids[Column], Known.size()) - Ids[Column].begin();
  if (Place == Ids[Column].size() ||
      How->Reader.unknown() == abi::Reader::Table::ANY)
    return;
  std::string Complaint =
      fmt::format("{} is not among the {} categories learned in training{}",
                  describeFirst(Column, Place), Known.size(),
                  suggest(namesOf(Column)[Place].substr(0, 80), Known));
  if (How->Reader.unknown() == abi::Reader::Table::ERROR)
    throw Error("{}\n  {}", Complaint, How->Remedy);
  uint64_t All = 0;
  uint64_t Unknown = 0;
  forEachPlace(Column, [&](uint64_t, size_t Own) {
    ++All;
    Unknown += Ids[Column].at(Own) == Known.size() ? 1 : 0;
    return true;
  });
  if (2 * Unknown > All && Unknown >= LeastUnknown)
    throw Error("{}\n  the column is mostly unknown, in {} of its {} cells; "
                "spell them as training did, or if they are all new, give the "
                "reader unknown = \"any\"",
                Complaint, Unknown, All);
}

void TableSamples::checkRoom(size_t Column) const {
  if (Ids[Column].empty())
    return;
  uint64_t Last = std::ranges::max(Ids[Column]);
  uint64_t Known = How->Code.Categories[Column].size();
  uint64_t Count = std::max(Known, Last + 1);
  std::string What =
      fmt::format("column '{}' of '{}' has {} categories{}",
                  How->Reader.columns(static_cast<int>(Column)), Cells->path(),
                  Known, Count > Known ? ", and unknown ones" : "");
  checkIdsFit(What, How->Into, Last, Count, How->Room[Column]);
}

void TableSamples::check() const {
  for (size_t Column = 0; Column < Ids.size(); ++Column) {
    checkUnknown(Column);
    checkRoom(Column);
  }
}

void TableSamples::read(uint64_t Sample, std::byte *To) const {
  const Coding &Code = How->Code;
  const std::byte *From = Cells->at(Sample, How->FirstField);
  DataType Type = How->Into.Type;
  if (How->Stored == DataType::I64) {
    convert(DataType::I64, From, Type, To, Elements);
    return;
  }
  uint64_t Real = Elements;
  while (How->Into.Varies && Real != 0 &&
         isPadding(How->Stored, From + (Real - 1) * sizeOf(How->Stored)))
    Real -= How->Into.placeElements();
  if (Real < Elements)
    fillPadding(Type, To + Real * sizeOf(Type), Elements - Real);
  std::array<double, 64> Chunk;
  for (size_t Done = 0; Done < Real; Done += Chunk.size()) {
    size_t Count = std::min(Chunk.size(), Real - Done);
    for (size_t I = Done; I < Done + Count; ++I) {
      double Value = How->Stored == DataType::F32
                         ? placeOf(Sample, I)
                         : loadUnaligned<double>(From + I * sizeof(double));
      if (std::isnan(Value))
        Value = Code.Means.empty() ? 0 : Code.Means[I];
      else if (!Ids.empty())
        Value = Ids[I / How->Width].at(static_cast<size_t>(Value));
      if (!Code.Deviations.empty())
        Value = (Value - Code.Means[I]) / Code.Deviations[I];
      Chunk[I - Done] = Value;
    }
    convert(DataType::F64, reinterpret_cast<std::byte *>(Chunk.data()), Type,
            To + Done * sizeOf(Type), Count);
  }
}

std::string TableSamples::describe(uint64_t Sample) const {
  return fmt::format("sample {} (row {} in a spreadsheet) of '{}'", Sample,
                     Cells->numberOf(Sample), Cells->path());
}

template <typename T>
void TableSamples::hashAs(uint64_t First, std::span<uint64_t> Keys,
                          const auto &KeyOf) const {
  // A product for each element, with a factor of its own, is enough here: the
  // keys are mixed before they are used.
  constexpr uint64_t Odd = 0x9e3779b97f4a7c15;
  const std::byte *Start = Cells->at(First, How->FirstField);
  size_t RowBytes = Cells->rowBytes();
  uint64_t Count = Elements;
  for (uint64_t &Key : Keys) {
    uint64_t Sum = 0;
    uint64_t Factor = Odd;
    for (uint64_t I = 0; I < Count; ++I, Factor += 2 * Odd) {
      __uint128_t Product =
          __uint128_t{KeyOf(loadUnaligned<T>(Start + I * sizeof(T)), I) ^
                      ~Factor} *
          Factor;
      Sum += static_cast<uint64_t>(Product ^ Product >> 64);
    }
    Key = Sum;
    Start += RowBytes;
  }
}

void TableSamples::hash(uint64_t First, std::span<uint64_t> Keys) const {
  auto OfNumber = [](double Value, uint64_t) { return keyOf(Value); };
  if (How->Stored == DataType::I64)
    return hashAs<int64_t>(
        First, Keys, [](int64_t Value, uint64_t) { return keyOf(Value); });
  if (How->Stored == DataType::F64)
    return hashAs<double>(First, Keys, OfNumber);
  if (Ids.empty())
    return hashAs<float>(First, Keys, OfNumber);
  std::call_once(Hashed, [&] {
    for (size_t Column = 0; Column < Ids.size(); ++Column)
      for (std::vector<uint64_t> &Own = NameKeys.emplace_back();
           const std::string &Name : namesOf(Column))
        Own.push_back(keyOf(Name));
  });
  hashAs<float>(First, Keys, [&, Width = How->Width](float Place, uint64_t I) {
    return std::isnan(Place) ? 0
                             : NameKeys[Width == 1 ? I : I / Width].at(
                                   static_cast<int32_t>(Place));
  });
}

} // namespace ingot::runtime
