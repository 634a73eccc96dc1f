/// \file
/// The reader csv().

#ifndef INGOT_RUNTIME_IO_DATA_TABLESOURCE_H
#define INGOT_RUNTIME_IO_DATA_TABLESOURCE_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Coding.h"
#include "runtime/io/data/Purpose.h"
#include "runtime/io/data/Shards.h"

namespace ingot::runtime {

struct TableUse {
  const abi::Reader *Reader;
  const abi::Tensor *Input;
};

/// One source for all the readers of \p Files, with a result for each. Means
/// leave out the rows that the fraction \p Held takes for validation.
std::shared_ptr<Shards> openTables(std::vector<Object> Files,
                                   std::span<const TableUse> Uses, Purpose For,
                                   double Held, Learned &Known);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_TABLESOURCE_H
