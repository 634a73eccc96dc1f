#include "compiler/inspect/report/Page.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SHA256.h"

using namespace llvm;

namespace ingot::report {

// Defines Html, Style and Script.
#include "compiler/inspect/report/Assets.inc"

static std::string hashOf(StringRef Text) {
  return "sha256-" + encodeBase64(SHA256::hash(arrayRefFromStringRef(Text)));
}

/// With no `<`, no string can end the element that the JSON lies in.
static void printFacts(const json::Value &Facts, raw_ostream &Out) {
  for (char Letter : formatv("{0}", Facts).str()) {
    if (Letter == '<')
      Out << "\\u003c";
    else
      Out << Letter;
  }
}

void printPage(const json::Value &Facts, raw_ostream &Out) {
  const StringMap<std::string> Parts{{"style", Style.str()},
                                     {"style-hash", hashOf(Style)},
                                     {"script", Script.str()},
                                     {"script-hash", hashOf(Script)}};
  SmallVector<StringRef> Pieces;
  Html.split(Pieces, "@@");
  for (auto [Place, Piece] : enumerate(Pieces)) {
    if (Place % 2 == 0)
      Out << Piece;
    else if (Piece == "facts")
      printFacts(Facts, Out);
    else
      Out << Parts.at(Piece);
  }
}

} // namespace ingot::report
