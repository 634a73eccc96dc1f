#include "compiler/driver/Readers.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ingot {

static std::string textOf(StringAttr Text) { return Text ? Text.str() : ""; }

static void fill(ArrayAttr Texts,
                 google::protobuf::RepeatedPtrField<std::string> &Out) {
  for (StringRef Text : Texts.getAsValueRange<StringAttr>())
    Out.Add(Text.str());
}

static void fill(exec::ArrayFormatAttr Format, abi::Reader &Out) {
  Out.mutable_array()->set_idx(Format.getIdx());
  Out.mutable_array()->set_key(textOf(Format.getKey()));
}

static void fill(exec::CharsFormatAttr Format, abi::Reader &Out) {
  Out.mutable_chars()->set_encoding(textOf(Format.getEncoding()));
}

static void fill(exec::TokensFormatAttr Format, abi::Reader &Out) {
  Out.mutable_tokens()->set_dtype(textOf(Format.getDtype()));
  Out.mutable_tokens()->set_offset(Format.getOffset());
}

static void fill(exec::TableFormatAttr Format, abi::Reader &Out) {
  using Table = abi::Reader::Table;
  Table &Own = *Out.mutable_table();
  fill(Format.getColumns(), *Own.mutable_columns());
  Own.set_missing(static_cast<Table::Missing>(Format.getMissing()));
  if (ArrayAttr Marks = Format.getMissingMarks())
    fill(Marks, *Own.mutable_missing_marks()->mutable_texts());
  Own.set_standardize(Format.getStandardize());
  Own.set_categories(Format.getCategories());
  Own.set_unknown(static_cast<Table::Unknown>(Format.getUnknown()));

  abi::Reader::Layout &Layout = *Own.mutable_layout();
  if (StringAttr Encoding = Format.getEncoding())
    Layout.set_encoding(Encoding.str());
  if (StringAttr Decimal = Format.getDecimal())
    Layout.set_decimal(Decimal.str());
  if (StringAttr Dates = Format.getDates())
    Layout.set_dates(Dates.str());
  if (std::optional<uint64_t> Skip = Format.getSkip())
    Layout.set_skip(*Skip);
  if (std::optional<uint64_t> Footer = Format.getFooter())
    Layout.set_footer(*Footer);
  if (ArrayAttr Header = Format.getHeader())
    fill(Header, *Layout.mutable_header());
}

static void fill(exec::ImagesFormatAttr Format, abi::Reader &Out) {
  Out.mutable_images()->set_crop(Format.getCrop());
  Out.mutable_images()->set_flip(Format.getFlip());
  Out.mutable_images()->set_stretch(Format.getStretch());
}

abi::Reader encodeReader(exec::ReaderOp Op) {
  abi::Reader Out;
  fill(Op.getInputs(), *Out.mutable_inputs());
  Out.mutable_path()->set_text(Op.getPath().str());
  Out.set_windows(Op.getWindows());
  llvm::TypeSwitch<Attribute>(Op.getFormat())
      .Case<exec::ArrayFormatAttr, exec::CharsFormatAttr,
            exec::TokensFormatAttr, exec::TableFormatAttr,
            exec::ImagesFormatAttr>([&](auto Format) { fill(Format, Out); });
  return Out;
}

abi::InputUse encodeUse(exec::InputUseOp Op) {
  abi::InputUse Out;
  Out.set_input(Op.getInput().str());
  fill(Op.getWeights(), *Out.mutable_weights());
  Out.mutable_room()->Add(Op.getRoom().begin(), Op.getRoom().end());
  return Out;
}

abi::Holdout encodeHoldout(exec::HoldoutAttr Holdout) {
  abi::Holdout Out;
  Out.set_share(Holdout.getShare().getValueAsDouble());
  if (Holdout.getLast())
    Out.set_kind(abi::Holdout::LAST);
  if (Holdout.getBy())
    Out.set_kind(abi::Holdout::GROUPS);
  Out.set_column(textOf(Holdout.getBy()));
  return Out;
}

} // namespace ingot
