#include "runtime/io/data/TableSamples.h"

#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

namespace ingot::runtime {

TableSamples::TableSamples(std::shared_ptr<const Table> From,
                           std::shared_ptr<const TableReading> Reading)
    : Cells(std::move(From)), How(std::move(Reading)),
      Type(typeOf(*How->Input)), Columns(How->Reader->columns_size()) {
  for (size_t Column = 0; How->Reader->categories() && Column < Columns;
       ++Column) {
    const std::vector<std::string> &Known = How->Code.Categories[Column];
    std::unordered_map<std::string_view, uint32_t> IdOf;
    for (size_t Id = 0; Id < Known.size(); ++Id)
      IdOf.emplace(Known[Id], Id);
    std::vector<uint32_t> &Own = Ids.emplace_back();
    for (std::string_view Name : Cells->Names[How->FirstField + Column]) {
      auto Found = IdOf.find(Name);
      Own.push_back(Found == IdOf.end() ? Known.size() : Found->second);
    }
  }
}

void TableSamples::check() const {
  for (size_t Column = 0; Column < Ids.size(); ++Column) {
    const std::vector<std::string> &Known = How->Code.Categories[Column];
    const std::string &Title = How->Reader->columns(Column);
    bool HasExtra = How->Reader->extra_category();
    uint64_t Count = Known.size() + (HasExtra ? 1 : 0);
    uint64_t Last = std::max<uint64_t>(Count, 1) - 1;
    if (std::array<std::byte, sizeof(Last)> Narrow{};
        !convert(DataType::U64, reinterpret_cast<std::byte *>(&Last), Type,
                 Narrow.data(), 1))
      throw Error("column '{}' of '{}' needs {} ids, which input '{}' of type "
                  "{} cannot hold; make it i32",
                  Title, Cells->Path, Count, How->Input->name(), nameOf(Type));

    auto Unseen = std::ranges::find(Ids[Column], Known.size());
    if (HasExtra || Unseen == Ids[Column].end())
      continue;
    size_t Place = Unseen - Ids[Column].begin();
    uint64_t Row = 0;
    while (Row + 1 < Cells->Rows &&
           cell(Row, Column) != static_cast<double>(Place))
      ++Row;
    std::string_view Name =
        Cells->Names[How->FirstField + Column][Place].substr(0, 80);
    throw Error("{}: {:?} is not among the {} categories learned in "
                "training{}\n  {}",
                describeCell(Cells->Path, Cells->numberOf(Row), Title), Name,
                Known.size(), suggest(Name, Known), How->Remedy);
  }
}

void TableSamples::read(uint64_t Sample, std::byte *To) const {
  const Coding &Code = How->Code;
  std::array<double, 64> Chunk;
  for (size_t Done = 0; Done < Columns; Done += Chunk.size()) {
    size_t Count = std::min(Chunk.size(), Columns - Done);
    for (size_t Column = Done; Column < Done + Count; ++Column) {
      double Value = cell(Sample, Column);
      if (std::isnan(Value))
        Value = Code.Means.empty() ? 0 : Code.Means[Column];
      else if (!Ids.empty())
        Value = Ids[Column].at(static_cast<size_t>(Value));
      if (!Code.Deviations.empty())
        Value = (Value - Code.Means[Column]) / Code.Deviations[Column];
      Chunk[Column - Done] = Value;
    }
    convert(DataType::F64, reinterpret_cast<std::byte *>(Chunk.data()), Type,
            To + Done * sizeOf(Type), Count);
  }
}

std::string TableSamples::describe(uint64_t Sample) const {
  return fmt::format("sample {} (row {} in a spreadsheet) of '{}'", Sample,
                     Cells->numberOf(Sample), Cells->Path);
}

uint64_t TableSamples::fingerprint() const {
  return fingerprintOf("csv", Cells->Content.Bytes);
}

bool TableSamples::isBlank(uint64_t Sample) const {
  if (How->Reader->missing() == abi::Reader::DROP)
    for (size_t Column = 0; Column < Columns; ++Column)
      if (std::isnan(cell(Sample, Column)))
        return true;
  return false;
}

} // namespace ingot::runtime
