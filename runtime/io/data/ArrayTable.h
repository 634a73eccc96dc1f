/// \file
/// An array as a table, so that its values are coded as a table's would be.

#ifndef INGOT_RUNTIME_IO_DATA_ARRAYTABLE_H
#define INGOT_RUNTIME_IO_DATA_ARRAYTABLE_H

#include "runtime/io/formats/Array.h"
#include "runtime/io/tables/Table.h"

namespace ingot::runtime {

/// The values of each row fill the fields of \p Request in order. With \p
/// Depth, each index of the first axis holds that many rows.
std::unique_ptr<TableFile>
viewAsTable(const Array &Values, const TableRequest &Request, uint64_t Depth);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_ARRAYTABLE_H
