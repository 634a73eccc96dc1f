/// \file
/// Reads the files that `predict` is given.

#include "runtime/io/data/Readers.h"

#include "runtime/io/data/ArraySource.h"
#include "runtime/io/data/ImageSource.h"
#include "runtime/io/formats/Compression.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"
#include "runtime/support/Text.h"

#include <algorithm>

namespace ingot::runtime {

namespace {

/// The windows of a text or a series, as rows.
class WindowRows final : public Source {
public:
  /// They are \p Length long and start \p Stride apart, within each file.
  WindowRows(Column Windows, uint64_t Length, uint64_t Stride);

  void read(size_t, uint64_t Sample, Draw, std::byte *To) const override {
    Whole.read(startOf(Sample), To);
  }
  std::string describe(size_t, uint64_t Sample) const override {
    return Whole.describe(startOf(Sample));
  }
  bool isBlank(uint64_t Sample) const override {
    return Whole.isBlank(startOf(Sample));
  }
  void hash(size_t, uint64_t First, std::span<uint64_t> Keys) const override {
    for (uint64_t &Key : Keys)
      Whole.source().hash(Whole.result(), startOf(First++), {&Key, 1});
  }
  Stamp stamp(Range Samples) const override { return stampByKeys(Samples, 1); }

private:
  uint64_t startOf(uint64_t Sample) const {
    size_t File = std::ranges::upper_bound(Starts, Sample) - Starts.begin() - 1;
    return Whole.source().starts()[File] + (Sample - Starts[File]) * Stride;
  }

  Column Whole;
  uint64_t Stride;
};

} // namespace

WindowRows::WindowRows(Column Windows, uint64_t Length, uint64_t Stride)
    : Whole(std::move(Windows)), Stride(Stride) {
  std::span<const uint64_t> Files = Whole.source().starts();
  uint64_t Left = 0;
  for (size_t File = 1; File < Files.size(); ++File) {
    uint64_t Size = Files[File] - Files[File - 1];
    Starts.push_back(length() +
                     (Size < Length ? 0 : (Size - Length) / Stride + 1));
    Left += Size < Length ? Size : (Size - Length) % Stride;
  }
  Path = Whole.path();
  if (length() == 0)
    throw Error("'{}' is too short: input '{}' needs {} {}s", Path,
                Whole.input().name(), Length, Whole.unit());
  if (Left != 0)
    warn(fmt::format("{} {}s of '{}' fill no window of {}, and are left out",
                     Left, Whole.unit(), Path, Length));
}

/// \p File, if it is an array. Only then is all of it fetched.
static std::optional<Array> findArray(const Object &File,
                                      const abi::Reader &Reader) {
  std::string Head = readHeads({&File, 1}, 1 << 12).front();
  if (isCompressed(Head))
    Head = decompressHead(Head);
  bool IsWhole = isZip(Head) || Head.empty();
  // A pipe cannot be looked into, and raw ids may start as IDX does.
  if (File.Version.empty() || !(IsWhole || Head.starts_with(NpyMagic) ||
                                (isIdx(Head) && !Reader.has_tokens())))
    return std::nullopt;
  DataFile Content = {
      File.Name, {std::as_bytes(std::span(Head)), nullptr}, true};
  if (IsWhole)
    Content = openDataFile(File, Reader.array().key());
  std::string_view Start = asText(Content.Content.Bytes);
  if (!Start.starts_with(NpyMagic) && !isIdx(Start))
    return std::nullopt;
  return parseAnyArray(Content);
}

/// Whether an array can only mean the ids of categories, and not their names.
static bool takesIds(const Learned &Known, const std::string &Input) {
  std::optional<Coding> Code = findCoding(Known, Input);
  return Code && !Code->Categories.empty() &&
         std::ranges::none_of(Code->Categories, [](const auto &Names) {
           return std::ranges::all_of(Names, [](const std::string &Name) {
             return Name.empty() || valueOfName(Name);
           });
         });
}

std::vector<Column> Readers::readNew(std::span<const Outlet> Outlets,
                                     const ReaderBlock &Block,
                                     const std::string &Path) {
  const Outlet &First = Outlets.front();
  const abi::Reader &Reader = *First.Reader;
  const abi::Tensor &Input = *First.Input;
  std::vector<Object> Files =
      Reader.has_images() ? listPictures(Path, "") : findObjects(Path);
  std::optional<Array> Values =
      Files.empty() ? std::nullopt : findArray(Files.front(), Reader);
  // With the input's own axes, an array holds windows that are cut already.
  bool IsCut =
      Values && Values->Shape.size() >= static_cast<size_t>(Input.shape_size());
  bool IsCoded = Reader.has_table() && !takesIds(Book.Known, Input.name());
  TableSettings Settings = {Purpose::Prediction, {}, ""};
  if (Values && IsCoded)
    Settings.ArrayDepth =
        First.Window && IsCut && Values->Shape[1] == Input.shape(1)
            ? Input.shape(1)
            : 1;
  else
    Settings.Layout = layoutOf(Block, Reader);

  std::vector<Column> Columns;
  if (Values && !IsCoded && (IsCut || !Reader.has_tokens())) {
    for (const Outlet &Next : Outlets) {
      std::optional<Series> Window = IsCut ? std::nullopt : Next.Window;
      Columns.emplace_back(
          openArrays(Files, {parseAnyArray, Reader.array().key()},
                     {mark(targetOf(*Next.Input, Window.has_value()))}),
          0, *Next.Input, Window);
    }
  } else {
    Columns = open(Outlets, Path, std::move(Files), Settings);
  }
  for (Column &Next : Columns) {
    uint64_t Length = Next.sampleElements();
    if (const std::optional<Series> &Window = Next.series())
      Length = std::max<uint64_t>(Window->Past,
                                  Window->Offset + Next.input().shape(1));
    if (Next.isText() || Next.series())
      Next = {std::make_shared<WindowRows>(
                  Next, Length, std::max(Next.stride(), Settings.ArrayDepth)),
              0, Next.input()};
  }
  return Columns;
}

std::vector<Column>
Readers::readInputs(const std::map<std::string, std::string> &Given) {
  const ReaderBlock &Block = Program.train_data().empty()
                                 ? Program.validation_data()
                                 : Program.train_data();
  std::vector<Outlet> Known = listOutlets(Block);
  abi::Reader Plain;
  Plain.mutable_array();
  // Inputs that share a table are read in one pass.
  std::map<std::pair<std::string, std::string>, std::vector<Outlet>> Groups;
  for (const auto &[Name, Path] : Given) {
    const abi::Tensor &Input = getTensor(Program, abi::ROLE_INPUT, Name);
    auto Found = std::ranges::find(Known, &Input, &Outlet::Input);
    Outlet Own =
        Found == Known.end() ? Outlet{&Plain, 0, &Input, std::nullopt} : *Found;
    Groups[{Path, Own.Reader->has_table()
                      ? "table " + Paths.patternOf(*Own.Reader)
                      : Name}]
        .push_back(Own);
  }
  std::vector<Column> Columns;
  for (const auto &[Key, Outlets] : Groups)
    std::ranges::copy(readNew(Outlets, Block, Key.first),
                      std::back_inserter(Columns));
  return Columns;
}

} // namespace ingot::runtime
