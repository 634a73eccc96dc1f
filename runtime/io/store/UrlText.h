/// \file
/// Text inside URLs and headers.

#ifndef INGOT_RUNTIME_IO_STORE_URLTEXT_H
#define INGOT_RUNTIME_IO_STORE_URLTEXT_H

#include <map>
#include <string>
#include <string_view>

namespace ingot::runtime {

/// Sorted, as AWS's signature needs it.
using Query = std::map<std::string, std::string>;

/// Whether \p Text is some ASCII letters, digits and \p Others.
bool isWord(std::string_view Text, std::string_view Others);

std::string_view trimmed(std::string_view Text);

/// In AWS's canonical form, since libcurl signs a URL as it is.
std::string percentEncode(std::string_view Text, bool KeepSlashes);

/// "a=1&b=2".
std::string encodeQuery(const Query &Parameters);

/// Undoes the encoding of a query's value, in which '+' is a space.
std::string decodeValue(std::string_view Text);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_URLTEXT_H
