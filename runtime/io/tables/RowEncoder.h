/// \file
/// From the cells of a row to the values that a Table stores.

#ifndef INGOT_RUNTIME_IO_TABLES_ROWENCODER_H
#define INGOT_RUNTIME_IO_TABLES_ROWENCODER_H

#include "runtime/io/tables/Table.h"

#include <deque>
#include <unordered_map>

namespace ingot::runtime {

/// Numbers distinct texts in the order in which they come.
class Dictionary {
public:
  Dictionary() = default;
  Dictionary(const Dictionary &) = delete;
  Dictionary &operator=(const Dictionary &) = delete;
  ~Dictionary() = default;

  std::optional<uint32_t> find(std::string_view Name) const {
    auto Found = Ids.find(Name);
    return Found == Ids.end() ? std::nullopt : std::optional(Found->second);
  }
  uint32_t add(std::string_view Name);
  const std::deque<std::string> &names() const { return Names; }

private:
  std::deque<std::string> Names;
  std::unordered_map<std::string_view, uint32_t> Ids;
};

/// Encodes a run of rows, knowing nothing of those before it.
class RowEncoder {
public:
  RowEncoder(const TableFile &File, const TableRequest &Request);

  /// Throws for a row that cannot be read.
  void add(const Rows &Row);
  /// Whether \p Row has a cell to read, and no text in the place of a number.
  bool looksLikeData(const Rows &Row) const;

  std::span<std::byte> bytes() { return {Buffer.get(), Used}; }

  uint64_t Dropped = 0;
  /// Whether a row has been left out since the last one.
  bool EndsInGap = false;
  /// For each field. The texts are as the file has them.
  std::vector<Dictionary> Names;
  Clues Found;

private:
  /// Most cells of text are plain numbers that have nothing new to show, or
  /// categories that have come before. This says which those are in a field.
  struct Shortcut {
    enum class Kind : uint8_t { None, Single, Double, Category };

    Kind Is = Kind::None;
    size_t Offset = 0;
    /// For an input of integers, the most that it holds.
    std::optional<double> Largest = std::nullopt;
  };
  struct RecentName {
    std::array<uint64_t, 2> Words{};
    uint32_t Column = 0;
    float Place = 0;
  };

  bool drops(const Rows &Row);
  size_t storeQuickly(std::span<const Cell> Cells, size_t Column,
                      std::byte *Row);
  void storeAll(const Rows &Row, size_t Column, std::byte *To);
  void openShortcut(size_t Column);
  RecentName &recentName(const std::array<uint64_t, 2> &Words, size_t Column);
  std::span<const Cell> valuesOf(const Rows &Row, size_t Column);
  bool isMissing(const Cell &Value, size_t Column) const;
  void store(const Cell &Value, size_t Column, std::byte *To);
  void storeMissing(const Cell &Value, size_t Column, std::byte *To);
  double readText(std::string_view Text, size_t Column);
  double choose(std::string_view Text, const Readings &Read, size_t Column);
  bool fits(double Number, size_t Column) const;
  Sighting sighting(std::string_view Text, size_t Column) const {
    return {Number, Fields[Column].Name, std::string(Text)};
  }
  [[noreturn]] void fail(size_t Column, std::string_view Fault) const;

  const TableFile &File;
  const std::vector<Field> &Fields;
  bool IsNew;
  Choices Stated;
  std::vector<size_t> Offsets;
  std::vector<DataType> Types;
  /// For each field, those of its marks that are numbers.
  std::vector<std::vector<double>> MarkedNumbers;
  bool MayDrop = false;
  std::vector<Shortcut> Shortcuts;
  /// The decimal mark, once a cell has shown it, and whether three digits after
  /// it need no further look.
  char Mark = 0;
  bool TakesThreePlaces = false;
  std::array<RecentName, 1 << 10> RecentNames;
  std::unique_ptr<std::byte[]> Buffer;
  size_t Used = 0;
  size_t Capacity = 0;
  /// Of the row at hand.
  uint64_t Number = 0;
  RowTag Tag = 0;
  std::vector<Cell> Spare;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_TABLES_ROWENCODER_H
