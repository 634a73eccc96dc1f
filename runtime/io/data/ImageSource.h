/// \file
/// The reader images().

#ifndef INGOT_RUNTIME_IO_DATA_IMAGESOURCE_H
#define INGOT_RUNTIME_IO_DATA_IMAGESOURCE_H

#include "runtime/io/data/Codebook.h"
#include "runtime/io/data/Purpose.h"
#include "runtime/io/data/Source.h"
#include "runtime/io/store/Store.h"

namespace ingot::runtime {

/// The files that \p Pattern names, or all below it if it is a folder. \p Hint
/// ends the message for one that names nothing.
std::vector<Object> listPictures(const std::string &Pattern,
                                 std::string_view Hint);

struct ImageUse {
  abi::Reader::Images Reader;
  /// Either may be left out.
  std::optional<Target> Image, Label;
};

/// Result 0 is the picture and result 1 its class. That is the first folder
/// below \p Pattern if that is a folder, and otherwise the file's own.
std::shared_ptr<Source> openImages(const std::string &Pattern,
                                   std::vector<Object> Files,
                                   const ImageUse &Use, Purpose For,
                                   Codebook &Book);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_IMAGESOURCE_H
