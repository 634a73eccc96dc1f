/// \file
/// The readers csv(), jsonl() and parquet(), whose files may be of any of those
/// formats.

#ifndef INGOT_RUNTIME_IO_DATA_TABLESOURCE_H
#define INGOT_RUNTIME_IO_DATA_TABLESOURCE_H

#include "runtime/io/data/Codebook.h"
#include "runtime/io/data/Purpose.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/data/Sides.h"

namespace ingot::runtime {

struct TableUse {
  const abi::Reader::Table *Reader;
  Target Into;
};

struct TableSettings {
  Purpose For = Purpose::Training;
  abi::Reader::Layout Layout;
  /// The column whose values are the groups of a holdout, if any.
  std::string Groups;
  /// If not 0 the files are arrays; see viewAsTable().
  uint64_t ArrayDepth = 0;
};

/// Adds what \p Stated says to \p Layout. Throws if the two disagree.
void mergeLayout(abi::Reader::Layout &Layout,
                 const abi::Reader::Layout &Stated);

struct OpenTables {
  /// It has a result for each use.
  std::shared_ptr<Shards> From;
  /// Learns the means that the codebook lacks, from the rows that are not held
  /// out. It must be called before a sample is read.
  std::function<void(const Sides &)> Measure;
};

OpenTables openTables(std::vector<Object> Files, std::span<const TableUse> Uses,
                      const TableSettings &Settings, Codebook &Book);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_TABLESOURCE_H
