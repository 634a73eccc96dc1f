/// \file
/// The reader images().

#ifndef INGOT_RUNTIME_IO_DATA_IMAGESOURCE_H
#define INGOT_RUNTIME_IO_DATA_IMAGESOURCE_H

#include "runtime/abi/program.pb.h"
#include "runtime/io/data/Coding.h"
#include "runtime/io/data/Purpose.h"
#include "runtime/io/data/Source.h"

namespace ingot::runtime {

/// Result 0 is the picture and result 1 its class; either input may be null.
/// \p Pattern names a folder of classes, or files, whose folders are their
/// classes. \p Hint ends the message for one that names nothing.
std::shared_ptr<Source>
openImages(const std::string &Pattern, std::string_view Hint,
           const abi::Reader &Reader, const abi::Tensor *Image,
           const abi::Tensor *Label, Purpose For, Learned &Known);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_IMAGESOURCE_H
