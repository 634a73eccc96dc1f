#include "compiler/inspect/report/Json.h"

using namespace llvm;

namespace ingot::report {

Expected<json::Value> parseJson(StringRef Text) {
  constexpr int Deepest = 64;
  int Depth = 0;
  bool Quoted = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    char Next = Text[I];
    if (Next == '"')
      Quoted = !Quoted;
    else if (Quoted)
      I += Next == '\\';
    else
      Depth += (Next == '[' || Next == '{') - (Next == ']' || Next == '}');
    if (Depth > Deepest)
      return createStringError("it is nested too deeply");
  }
  return json::parse(Text);
}

} // namespace ingot::report
