#include "runtime/io/data/ArraySource.h"

#include "runtime/io/data/ArraySamples.h"
#include "runtime/io/formats/Chars.h"
#include "runtime/io/formats/Compression.h"
#include "runtime/io/formats/Encoding.h"
#include "runtime/io/store/Cache.h"
#include "runtime/support/Error.h"

#include <set>

namespace ingot::runtime {

ArrayFormat ArrayFormat::of(const abi::Reader &Reader) {
  if (!Reader.has_tokens())
    return {Reader.array().idx() ? parseIdx : parseNpy, Reader.array().key()};
  RawIds Raw = {dataTypeNamed(Reader.tokens().dtype()),
                Reader.tokens().offset()};
  return {[Raw](const DataFile &File) { return parseTokens(File, Raw); }, "",
          "token"};
}

static OpenShard viewArray(const Array &Whole, std::string_view Unit,
                           const std::vector<Target> &Targets) {
  OpenShard Open;
  Open.Within.End = Whole.Shape.front();
  Open.Elements = Whole;
  for (const Target &Next : Targets)
    Open.Results.push_back(std::make_unique<ArraySamples>(Whole, Next, Unit));
  return Open;
}

/// The shape and type of a file that starts with \p Head, if that tells them.
static std::optional<Array> parseHead(const Object &File, std::string Head,
                                      const ArrayFormat &Format) {
  bool IsPacked = isPacked(Head);
  if (IsPacked)
    Head = isCompressed(Head) ? decompressHead(Head) : "";
  try {
    DataFile Start =
        checkDataFile(File.Name, {std::as_bytes(std::span(Head)), nullptr});
    Start.IsHead = true;
    if (!IsPacked)
      Start.WholeSize = File.Size;
    return Format.Parse(Start);
  } catch (const Error &) {
    return std::nullopt; // The whole file has the header, or the exact fault.
  }
}

std::shared_ptr<Shards> openArrays(std::vector<Object> Files,
                                   const ArrayFormat &Format,
                                   const std::vector<Target> &Targets) {
  bool Defers = Files.front().Remote &&
                (Files.size() > 1 || Files.front().Size > Cache().capacity());
  auto Packed = std::make_shared<std::set<std::string>>();
  auto ViewPart = [=](const Array &Part) {
    return viewArray(Part, Format.Unit, Targets);
  };
  auto Set = std::make_shared<Shards>(
      std::move(Files),
      [Packed, Key = Format.Key](const Object &File) {
        return Packed->contains(File.Name) ? openPackedFile(File, Key).Content
                                           : openDataFile(File, Key).Content;
      },
      [=](const Object &File, SharedBytes Content) {
        return ViewPart(Format.Parse({File.Name, std::move(Content)}));
      },
      ViewPart);
  Set->Unit = Format.Unit;
  if (!Format.Unit.empty())
    Set->Reach = Targets.front().elements() + 1;
  for (size_t I = 0; I < Set->files().size(); ++I) {
    const Object &File = Set->files()[I];
    std::optional<Array> Header;
    if (Defers) {
      if (isPacked(Set->heads()[I]))
        Packed->insert(File.Name);
      Header = parseHead(File, Set->heads()[I], Format);
    }
    if (!Header) {
      Set->addNext(Set->load(File));
      continue;
    }
    if (Format.Unit.empty())
      ArraySamples::checkRows(*Header, Targets.front());
    Set->addNextUnseen(*Header, !Packed->contains(File.Name));
  }
  return Set;
}

std::shared_ptr<Shards> openChars(std::vector<Object> Files,
                                  const std::string &Encoding,
                                  std::string &Vocabulary,
                                  const std::vector<Target> &Targets) {
  static constexpr std::string_view Unit = "character";
  std::optional<DataFile> Piped;
  if (Files.front().Version.empty())
    Piped = openDataFile(Files.front());
  auto Open = [=](const Object &File) {
    return decodeText(File, Piped ? *Piped : openDataFile(File), Encoding);
  };
  if (Vocabulary.empty())
    for (const Object &File : Files)
      Vocabulary = learnVocabulary(Open(File), Vocabulary);
  std::string Recipe = fmt::format("chars {:?} {}", Encoding, Vocabulary);
  auto Set = std::make_shared<Shards>(
      std::move(Files),
      [=](const Object &File) {
        return convertInCache(File, Recipe, [&](Sink &To) {
          writeIds(Open(File), Vocabulary, To);
        });
      },
      [=](const Object &File, SharedBytes Ids) {
        return viewArray(viewIds(File.Name, std::move(Ids), Vocabulary), Unit,
                         Targets);
      });
  Set->Unit = Unit;
  for (const Object &File : Set->files())
    Set->addNext(Set->load(File));
  return Set;
}

} // namespace ingot::runtime
