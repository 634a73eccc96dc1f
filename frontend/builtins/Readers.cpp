/// \file
/// The readers and holdouts that a `data` block calls.

#include "dialects/exec/Ops.h"
#include "frontend/builtins/Builtin.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot::frontend {

static Text pathOf(BuiltinCall &C) {
  C.E.requirePurpose({Purpose::Data}, "the reader '" + C.Name + "'", C.Where);
  if (C[0].asText().Characters->empty())
    C[0].failExpected(C.Name == "images" ? "the path of a folder"
                                         : "the path of a file");
  return C[0].asText();
}

/// These give null for an argument that is left out.
static StringAttr textOf(BuiltinCall &C, const Argument &Given) {
  return Given.isNone() ? nullptr : C.B.getStringAttr(Given.asString());
}

static StringAttr choiceOf(BuiltinCall &C, const Argument &Given,
                           ArrayRef<StringRef> Choices) {
  if (!Given.isNone() && !llvm::is_contained(Choices, Given.asString()))
    Given.failExpected("\"" + llvm::join(Choices, "\" or \"") + "\"");
  return textOf(C, Given);
}

static ArrayAttr textsOf(BuiltinCall &C, const Argument &Given,
                         StringRef What) {
  if (Given.isNone())
    return nullptr;
  SmallVector<Attribute> Texts;
  for (const Object &Item :
       Given.Value.list() ? Given.asList() : ArrayRef(Given.Value)) {
    if (!Item.is<Text>() || Given.with(Item).asString().empty())
      Given.with(Item).failExpected(What + ", or a list of them");
    Texts.push_back(textOf(C, Given.with(Item)));
  }
  return C.B.getArrayAttr(Texts);
}

static std::optional<uint64_t> countOf(const Argument &Given) {
  if (Given.isNone())
    return std::nullopt;
  return Given.asIntegerIn(0, limits::Elements);
}

static bool flagOf(const Argument &Given) {
  return Given.valueOr(false).asBool();
}

static Object array(BuiltinCall &C) {
  bool IsIdx = C.Name == "idx";
  return C.E.makeReader({C.Name, pathOf(C),
                         C.B.getAttr<exec::ArrayFormatAttr>(
                             IsIdx, IsIdx ? nullptr : textOf(C, C[1]))});
}

static Object chars(BuiltinCall &C) {
  return C.E.makeReader(
      {C.Name, pathOf(C), C.B.getAttr<exec::CharsFormatAttr>(textOf(C, C[1]))});
}

/// NumPy's "uint16", the short "u16", and the language's own types.
static StringAttr idType(BuiltinCall &C, const Argument &Given) {
  if (Given.isNone())
    return nullptr;
  std::string Name =
      Given.Value.is<Type>() ? print(Given.Value) : Given.asString();
  for (const char *Bits : {"8", "16", "32", "64"})
    for (std::string Long : {"uint", "int"})
      if (std::string Short = Long.front() + std::string(Bits);
          Name == Long + Bits || Name == Short)
        return C.B.getStringAttr(Short);
  Given.failExpected(R"(a type of integers, such as "uint16" or "int32")");
}

static Object tokens(BuiltinCall &C) {
  Text Path = pathOf(C);
  if (C[1].isNone() && !C[2].isNone())
    fail(C[2].Where, "'offset' is for a raw file, which needs 'dtype' too");
  return C.E.makeReader({C.Name, Path,
                         C.B.getAttr<exec::TokensFormatAttr>(
                             idType(C, C[1]), countOf(C[2]).value_or(0))});
}

static Object table(BuiltinCall &C) {
  Text Path = pathOf(C);
  ArrayAttr Columns = textsOf(C, C[1], "a column's name");
  if (!Columns || Columns.empty())
    fail(C[1].Where, "'columns' names no column");
  StringAttr Choice = choiceOf(C, C[2], {"error", "drop", "mean", "category"});
  exec::Missing Missing =
      Choice ? *exec::symbolizeMissing(Choice) : exec::Missing::Error;
  bool Standardize = flagOf(C[3]), Categories = flagOf(C[4]);
  Choice = choiceOf(C, C[5], {"error", "extra", "any"});
  exec::Unknown Unknown =
      Choice ? *exec::symbolizeUnknown(Choice) : exec::Unknown::Error;
  StringAttr Decimal = choiceOf(C, C[6], {".", ","});
  ArrayAttr Header = textsOf(C, C[7], "a column's name");
  if (Header && Header.empty())
    fail(C[7].Where, "'header' names no column");
  if (Categories && Standardize)
    fail(C[3].Where, "categories cannot be standardized");
  if (Categories && Missing == exec::Missing::Mean)
    fail(C[2].Where, R"(categories have no mean; use missing = "drop" or )"
                     R"("category")");
  if (!Categories && Missing == exec::Missing::Category)
    fail(C[2].Where, R"(missing = "category" needs 'categories = true')");
  if (!Categories && !C[5].isNone())
    fail(C[5].Where, "'unknown' needs 'categories = true'");
  return C.E.makeReader(
      {C.Name, Path,
       C.B.getAttr<exec::TableFormatAttr>(
           Columns, Missing, textsOf(C, C[8], "a cell's text"), Standardize,
           Categories, Unknown, textOf(C, C[9]), Decimal,
           choiceOf(C, C[12], {"dmy", "mdy"}), countOf(C[10]), countOf(C[11]),
           Header)});
}

static Object images(BuiltinCall &C) {
  constexpr int64_t WidestCrop = 1 << 16;
  Text Path = pathOf(C);
  int64_t Crop = 0;
  if (C[1].Value.is<bool>())
    Crop = C[1].asBool() ? CropByShape : 0;
  else if (!C[1].isNone())
    Crop = C[1].asIntegerIn(0, WidestCrop);
  StringAttr Resize = choiceOf(C, C[3], {"cover", "stretch"});
  return C.E.makeReader(
      {C.Name, Path,
       C.B.getAttr<exec::ImagesFormatAttr>(Crop, flagOf(C[2]),
                                           Resize && Resize == "stretch")});
}

static Object windows(BuiltinCall &C) {
  const auto *Rows = C[0].Value.pointer<Reader>();
  if (!Rows || Rows->Windows ||
      !isa<exec::ArrayFormatAttr, exec::TableFormatAttr>(Rows->Format))
    C[0].failExpected("the reader of a table or an array, such as csv(...)");
  return C.E.makeReader({Rows->Kind, Rows->Path, Rows->Format, true});
}

static Object holdout(BuiltinCall &C) {
  double Share = C[0].asNumber();
  if (!(Share >= 0 && Share < 1))
    C[0].failExpected("a fraction, at least 0 and below 1");
  bool IsLast = C.Name == "last";
  if (!IsLast && C[1].asString().empty())
    C[1].failExpected("a column's name");
  if (Share == 0)
    return Share;
  return Attribute(C.B.getAttr<exec::HoldoutAttr>(
      C.B.getF64FloatAttr(Share), IsLast, IsLast ? nullptr : textOf(C, C[1])));
}

std::vector<Builtin> getReaderBuiltins() {
  const SmallVector<StringRef, 4> OfTables = {
      "path",    "columns", "missing", "standardize",   "categories",
      "unknown", "decimal", "header",  "missing_marks", "encoding",
      "skip",    "footer",  "dates"};
  return {
      /// (path): An IDX array, as MNIST uses. A sample is one index of its
      /// first axis.
      {"idx", {"path"}, 1, array},
      /// (path, key = none): The same for a NumPy array, or for the one named
      /// `key` in an NPZ file.
      {"npy", {"path", "key"}, 1, array},
      /// (path, encoding = none): Two results: a window of text, and the same
      /// window one later.
      {"chars", {"path", "encoding"}, 1, chars},
      /// (path, dtype = none, offset = 0): The same for token ids. A file with
      /// no header needs `dtype`.
      {"tokens", {"path", "dtype", "offset"}, 1, tokens},
      /// (path, columns, missing = "error", standardize = false, categories =
      /// false, unknown = "error", decimal = none, header = none, missing_marks
      /// = none, encoding = none, skip = 0, footer = none, dates = none): The
      /// named cells of a table's rows.
      {"csv", OfTables, 2, table},
      /// (path, columns, ...): The same for JSON Lines or a JSON array. A
      /// column may hold lists.
      {"jsonl", OfTables, 2, table},
      /// (path, columns, ...): The same for Parquet.
      {"parquet", OfTables, 2, table},
      /// (dir, crop = false, flip = false, resize = "cover"): Two results: a
      /// picture and its class, from a folder for each class.
      {"images", {"dir", "crop", "flip", "resize"}, 1, images},
      /// (rows): Two results: consecutive rows of a table or an array, and the
      /// rows that follow them.
      {"windows", {"rows"}, 1, windows},
      /// (share): A `holdout` of the end of the data.
      {"last", {"share"}, 1, holdout},
      /// (share, column): A `holdout` that keeps together the rows that have
      /// one value in a table's column.
      {"by", {"share", "column"}, 2, holdout},
  };
}

} // namespace ingot::frontend
