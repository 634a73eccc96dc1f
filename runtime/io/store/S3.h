/// \file
/// `s3://` paths and globs.

#ifndef INGOT_RUNTIME_IO_STORE_S3_H
#define INGOT_RUNTIME_IO_STORE_S3_H

#include "runtime/abi/Credentials.h"
#include "runtime/io/store/Store.h"

namespace ingot::runtime {

/// Empty if \p Url is a glob that matches nothing.
std::vector<Object> findInS3(const abi::UrlParts &Url, bool Below = false);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_S3_H
