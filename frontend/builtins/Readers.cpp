/// \file
/// The readers that a `data` block calls.

#include "frontend/builtins/Builtin.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot::frontend {

static Reader startReader(BuiltinCall &C) {
  C.E.requirePurpose({Purpose::Data}, "the reader '" + C.Name + "'", C.Where);
  if (C[0].asText().Characters->empty())
    C[0].failExpected(C.Name == "images" ? "the path of a folder"
                                         : "the path of a file");
  return {C.Name, C[0].asText(), {}};
}

static Object plain(BuiltinCall &C) { return C.E.makeReader(startReader(C)); }

/// Keeps a setting that is one of \p Choices, if it is given.
static void addChoice(BuiltinCall &C, NamedAttrList &Settings, StringRef Name,
                      const Argument &Given, ArrayRef<StringRef> Choices) {
  if (Given.isNone())
    return;
  if (!llvm::is_contained(Choices, Given.asString()))
    Given.failExpected("\"" + llvm::join(Choices, "\" or \"") + "\"");
  Settings.set(Name, C.B.getStringAttr(Given.asString()));
}

static bool addFlag(BuiltinCall &C, NamedAttrList &Settings, StringRef Name,
                    const Argument &Given) {
  bool IsSet = Given.valueOr(false).asBool();
  if (IsSet)
    Settings.set(Name, C.B.getUnitAttr());
  return IsSet;
}

static ArrayAttr columnNames(BuiltinCall &C, const Argument &Given) {
  SmallVector<Attribute> Names;
  for (const Object &Item :
       Given.Value.list() ? Given.asList() : ArrayRef(Given.Value)) {
    if (!Item.is<Text>() || Given.with(Item).asString().empty())
      Given.with(Item).failExpected("a column's name, or a list of them");
    Names.push_back(C.B.getStringAttr(Given.with(Item).asString()));
  }
  if (Names.empty())
    fail(Given.Where, "'columns' names no column");
  return C.B.getArrayAttr(Names);
}

static Object csv(BuiltinCall &C) {
  Reader Result = startReader(C);
  NamedAttrList &Settings = Result.Settings;
  Settings.set("columns", columnNames(C, C[1]));
  addChoice(C, Settings, "missing", C[2], {"error", "drop", "mean"});
  bool Standardize = addFlag(C, Settings, "standardize", C[3]);
  bool Categories = addFlag(C, Settings, "categories", C[4]);
  addChoice(C, Settings, "unknown", C[5], {"error", "extra"});
  addChoice(C, Settings, "decimal", C[6], {".", ","});
  if (Categories && Standardize)
    fail(C[3].Where, "categories cannot be standardized");
  if (Categories && !C[2].isNone() && C[2].asString() == "mean")
    fail(C[2].Where, "categories have no mean; use missing = \"drop\"");
  if (!Categories && !C[5].isNone())
    fail(C[5].Where, "'unknown' needs 'categories = true'");
  return C.E.makeReader(std::move(Result));
}

static Object images(BuiltinCall &C) {
  constexpr int64_t WidestCrop = 1 << 16;
  Reader Result = startReader(C);
  if (C[1].Value.is<bool>())
    addFlag(C, Result.Settings, "crop", C[1]);
  else if (!C[1].isNone())
    Result.Settings.set("crop",
                        C.B.getI64IntegerAttr(C[1].asIntegerIn(0, WidestCrop)));
  addFlag(C, Result.Settings, "flip", C[2]);
  return C.E.makeReader(std::move(Result));
}

std::vector<Builtin> getReaderBuiltins() {
  return {
      /// (path): An IDX array, as MNIST uses. A sample is one index of its
      /// first axis.
      {"idx", {"path"}, 1, plain},
      /// (path): The same for a NumPy array.
      {"npy", {"path"}, 1, plain},
      /// (path): Two results: a window of UTF-8 text, and the same window one
      /// later.
      {"chars", {"path"}, 1, plain},
      /// (path): The same for token ids.
      {"tokens", {"path"}, 1, plain},
      /// (path, columns, missing = "error", standardize = false, categories =
      /// false, unknown = "error", decimal = none): The named cells of a
      /// table's rows.
      {"csv",
       {"path", "columns", "missing", "standardize", "categories", "unknown",
        "decimal"},
       2,
       csv},
      /// (dir, crop = false, flip = false): Two results: a JPEG or PNG picture
      /// and its class, from a folder for each class.
      {"images", {"dir", "crop", "flip"}, 1, images},
  };
}

} // namespace ingot::frontend
