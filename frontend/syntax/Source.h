/// \file
/// Source text, and places within it.

#ifndef INGOT_FRONTEND_SYNTAX_SOURCE_H
#define INGOT_FRONTEND_SYNTAX_SOURCE_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace ingot::frontend {

class SourceFile {
public:
  /// Drops a byte-order mark from \p Contents.
  SourceFile(std::string Name, llvm::StringRef Contents, bool IsLibrary);

  llvm::StringRef name() const { return Name; }
  llvm::StringRef text() const { return Text; }
  bool isLibrary() const { return IsLibrary; }

  /// Both count from 1, and a column counts bytes.
  struct Position {
    unsigned Line, Column;
  };
  Position locate(size_t Offset) const;

private:
  std::string Name, Text;
  bool IsLibrary;
  std::vector<size_t> LineStarts;
};

/// The bytes from Begin up to End, among which a diagnostic points at Caret.
struct Span {
  const SourceFile *File = nullptr;
  uint32_t Begin = 0, End = 0, Caret = 0;

  llvm::StringRef text() const { return File->text().slice(Begin, End); }
  /// Grows to take in \p Other, and keeps its caret.
  Span join(Span Other) const {
    return {File, std::min(Begin, Other.Begin), std::max(End, Other.End),
            Caret};
  }
  /// "file:line:column".
  std::string str() const;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_SOURCE_H
