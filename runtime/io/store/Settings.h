/// \file
/// What the environment says about the cache and the network.

#ifndef INGOT_RUNTIME_IO_STORE_SETTINGS_H
#define INGOT_RUNTIME_IO_STORE_SETTINGS_H

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>

namespace ingot::runtime {

/// The value of the first of \p Names that is set and not empty, or "".
std::string firstVariable(std::initializer_list<const char *> Names);

/// Whether the variable \p Name says yes. Unset is no.
bool flagVariable(const char *Name);

/// The whole number in the variable \p Name, which must be from 1 to \p Most.
unsigned countVariable(const char *Name, unsigned Default, unsigned Most);

std::chrono::seconds storeTimeout();

/// HOME, or else the account's, or else a path that can hold nothing.
std::string homeFolder();

std::filesystem::path cacheFolder();
std::optional<uint64_t> cacheCap();

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_SETTINGS_H
