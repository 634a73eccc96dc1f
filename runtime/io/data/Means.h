/// \file
/// Learns the means and deviations of a table's columns.

#ifndef INGOT_RUNTIME_IO_DATA_MEANS_H
#define INGOT_RUNTIME_IO_DATA_MEANS_H

#include "runtime/io/data/Sides.h"
#include "runtime/io/data/TableSamples.h"

namespace ingot::runtime {

/// Fills them into each coding, from the cells that are neither missing nor
/// held out. No bit depends on the threads, or on how the rows are cut into
/// files.
void learnMeans(const Shards &Files,
                std::span<const std::shared_ptr<TableReading>> Readings,
                const Sides &Held);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_MEANS_H
