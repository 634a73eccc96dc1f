/// \file
/// The XML in which S3 answers.

#ifndef INGOT_RUNTIME_IO_STORE_XML_H
#define INGOT_RUNTIME_IO_STORE_XML_H

#include <functional>
#include <string>
#include <string_view>

namespace ingot::runtime {

/// Gets an element's path, such as "/Error/Code", and the text at its end.
using XmlVisitor =
    std::function<void(std::string_view Path, const std::string &Text)>;

/// Visits each element as it closes. False if \p Document is not well formed.
bool visitXml(std::string_view Document, const XmlVisitor &Visit);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_XML_H
