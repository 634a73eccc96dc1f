/// \file
/// All the text that a model is compiled from, apart from any file system.

#ifndef INGOT_FRONTEND_SYNTAX_SNAPSHOT_H
#define INGOT_FRONTEND_SYNTAX_SNAPSHOT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <string>
#include <vector>

namespace ingot::frontend {

/// `-D Name=Value`.
struct Definition {
  std::string Name, Value;

  /// From `NAME=VALUE`, which str() gives back.
  static Definition parse(llvm::StringRef Text) {
    auto [Name, Value] = Text.split('=');
    return {Name.str(), Value.str()};
  }
  std::string str() const { return Name + "=" + Value; }
};

/// The text of each file, by the name that locations give it. A second name for
/// one file has no text, since that file is read only once.
using FileTexts = std::map<std::string, std::string>;

/// The strings whose characters the program has looked at, and not only passed
/// on, joined or measured.
using UsedTexts = llvm::StringSet<>;

struct Snapshot {
  /// The model file, which is one of Files.
  std::string Path;
  FileTexts Files;
  std::vector<Definition> Definitions;
  /// For the text of a run of 0.1, whose batch norms took the statistics of
  /// each micro-batch: that size is then its `norm_group`.
  bool NormsByPart = false;
  /// Known once it has been compiled.
  UsedTexts Used = {};
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_SNAPSHOT_H
