/// \file
/// The text of models/lib, which the build embeds.

#ifndef INGOT_FRONTEND_SYNTAX_LIBRARY_H
#define INGOT_FRONTEND_SYNTAX_LIBRARY_H

#include <span>
#include <string_view>

namespace ingot::frontend {

struct LibraryFile {
  std::string_view Name, Text;
};

std::span<const LibraryFile> getLibraryFiles();

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_LIBRARY_H
