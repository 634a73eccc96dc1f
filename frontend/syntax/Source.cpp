#include "frontend/syntax/Source.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot::frontend {

SourceFile::SourceFile(std::string Name, llvm::StringRef Contents,
                       bool IsLibrary)
    : Name(std::move(Name)), IsLibrary(IsLibrary), LineStarts{0} {
  Contents.consume_front("\xEF\xBB\xBF");
  Text = Contents.str();
  // A carriage return ends a line unless a line feed is about to.
  for (size_t I = 0; I < Text.size(); ++I) {
    if (Text[I] == '\r' && Text[I + 1] != '\n')
      Text[I] = '\n';
    if (Text[I] == '\n')
      LineStarts.push_back(I + 1);
  }
}

SourceFile::Position SourceFile::locate(size_t Offset) const {
  auto Next = llvm::upper_bound(LineStarts, Offset);
  return {static_cast<unsigned>(Next - LineStarts.begin()),
          static_cast<unsigned>(Offset - *std::prev(Next) + 1)};
}

std::string Span::str() const {
  auto [Line, Column] = File->locate(Caret);
  return llvm::formatv("{0}:{1}:{2}", File->name(), Line, Column);
}

} // namespace ingot::frontend
