/// \file
/// UTF-8 text as an array of character ids.

#ifndef INGOT_RUNTIME_IO_FORMATS_CHARS_H
#define INGOT_RUNTIME_IO_FORMATS_CHARS_H

#include "runtime/io/formats/Array.h"
#include "runtime/io/formats/DataFile.h"

#include <string>

namespace ingot::runtime {

/// A vocabulary is its characters as UTF-8 text, in the order of their ids.
/// This one has the distinct characters of \p File and \p Known in code
/// point order.
std::string learnVocabulary(const DataFile &File, std::string_view Known = "");

size_t countCharacters(std::string_view Text);

/// One id for each character of \p File, in the narrowest type that holds them.
/// A leading byte-order mark is not a character; a carriage return is.
void writeIds(const DataFile &File, std::string_view Vocabulary, Sink &To);
/// What writeIds() wrote, as an array.
Array viewIds(const std::string &Path, SharedBytes Ids,
              std::string_view Vocabulary);
/// Both of those, in memory.
Array encodeChars(const DataFile &File, std::string_view Vocabulary);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_CHARS_H
