/// \file
/// The samples that release 0.1 held out, for the weights that it trained. It
/// chose them by position, with files in the order of their names' bytes.

#ifndef INGOT_RUNTIME_IO_DATA_OLDHOLDOUT_H
#define INGOT_RUNTIME_IO_DATA_OLDHOLDOUT_H

#include "runtime/io/data/Column.h"
#include "runtime/io/data/Sides.h"

namespace ingot::runtime {

Sides holdOutAsOld(std::span<const Column> Columns, double Share);

/// The training samples that a checkpoint of that release would count.
uint64_t countAsOld(std::span<const Column> Columns, double Share,
                    bool Shuffle);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_OLDHOLDOUT_H
