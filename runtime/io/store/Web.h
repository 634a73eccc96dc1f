/// \file
/// `https://` and `http://` paths.

#ifndef INGOT_RUNTIME_IO_STORE_WEB_H
#define INGOT_RUNTIME_IO_STORE_WEB_H

#include "runtime/abi/Credentials.h"
#include "runtime/io/store/Store.h"

namespace ingot::runtime {

/// A web server lists nothing, so the only glob is a range of numbers, as in
/// "part-[000-127].npy", all of which must exist.
std::vector<Object> findOnWeb(const abi::UrlParts &Url);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_WEB_H
