/// \file
/// Writes a model for a user's table.

#ifndef INGOT_TOOLS_INGOT_TABLESTARTER_H
#define INGOT_TOOLS_INGOT_TABLESTARTER_H

#include "tools/ingot/TableProfile.h"

namespace ingot {

std::string writeTableStarter(const TableProfile &Table,
                              const std::string &Path,
                              const abi::Reader::Layout &Layout);

/// Lines that say what it predicts, from which columns, and which it leaves
/// out.
std::string describeStarter(const TableProfile &Table);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_TABLESTARTER_H
