/// \file
/// Made-up data, so that a starter trains before its user has any. Each
/// function writes the same files every time, or throws.

#ifndef INGOT_TOOLS_INGOT_SAMPLES_H
#define INGOT_TOOLS_INGOT_SAMPLES_H

#include <filesystem>

namespace ingot {

/// `data.csv`: points on three rings.
void writeSampleTable(const std::filesystem::path &Folder);
/// `data/CLASS/N.png`: discs, frames and crosses.
void writeSampleImages(const std::filesystem::path &Folder);
/// `data.txt`: sentences from a small grammar.
void writeSampleText(const std::filesystem::path &Folder);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_SAMPLES_H
