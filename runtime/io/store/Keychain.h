/// \file
/// The process's AWS credentials, kept fresh. Any thread may call these, and
/// one renews while the others wait.

#ifndef INGOT_RUNTIME_IO_STORE_KEYCHAIN_H
#define INGOT_RUNTIME_IO_STORE_KEYCHAIN_H

#include "runtime/io/store/AwsKeys.h"

namespace ingot::runtime {

/// Keys that expire are renewed five minutes before they do, or halfway there
/// if that is later. While they last, a renewal that fails is only put off.
AwsKeys currentKeys();

/// Looks again after a server has turned down \p Refused. False if that finds
/// no other keys.
bool replaceKeys(const AwsKeys &Refused);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_KEYCHAIN_H
