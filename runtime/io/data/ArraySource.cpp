#include "runtime/io/data/ArraySource.h"

#include "runtime/io/data/ArraySamples.h"
#include "runtime/io/formats/Chars.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <set>

namespace ingot::runtime {

static OpenShard viewArray(const Array &Whole, std::string_view Unit,
                           const std::vector<Target> &Targets) {
  OpenShard Open;
  Open.Length = Whole.Shape.front();
  for (const Target &Next : Targets)
    Open.Results.push_back(
        std::make_unique<ArraySamples>(Whole, *Next.Input, Unit, Next.Shift));
  return Open;
}

/// The shape and type of a file that starts with \p Head, if that tells them.
static std::optional<Array> parseHead(const Object &File, std::string Head,
                                      ArrayParser Parse) {
  bool Packed = isGzip(Head);
  if (Packed)
    Head = gunzipHead(Head);
  bool Raw = Parse == parseTokens && isRawTokens(Head);
  if (Head.empty() || (Raw && (Packed || File.Size % 2 != 0)))
    return std::nullopt;
  try {
    DataFile Start =
        checkDataFile(File.Name, {std::as_bytes(std::span(Head)), nullptr});
    Start.IsHead = true;
    Array Header = Parse(Start);
    Header.Elements = {};
    if (Raw)
      Header.Shape = {static_cast<int64_t>(File.Size / 2)};
    return Header;
  } catch (const Error &) {
    return std::nullopt; // The whole file has the header, or the exact fault.
  }
}

std::shared_ptr<Shards> openArrays(std::vector<Object> Files, ArrayParser Parse,
                                   std::string_view Unit,
                                   const std::vector<Target> &Targets) {
  constexpr size_t HeadBytes = 512;
  std::vector<std::string> Heads;
  if (Files.size() > 1 && Files.front().Remote)
    Heads = readHeads(Files, HeadBytes);
  auto Packed = std::make_shared<std::set<std::string>>();
  for (size_t I = 0; I < Heads.size(); ++I)
    if (isGzip(Heads[I]))
      Packed->insert(Files[I].Name);

  auto Set = std::make_shared<Shards>(
      std::move(Files),
      [Packed](const Object &File) {
        return Packed->contains(File.Name) ? openPackedFile(File).Content
                                           : openDataFile(File).Content;
      },
      [=](const Object &File, SharedBytes Content) {
        return viewArray(Parse({File.Name, std::move(Content)}), Unit, Targets);
      });
  Set->Unit = Unit;
  for (size_t I = 0; I < Set->files().size(); ++I) {
    const Object &File = Set->files()[I];
    std::optional<Array> Header =
        Heads.empty() ? std::nullopt : parseHead(File, Heads[I], Parse);
    if (!Header) {
      Set->addNext(Set->loader()(File));
      continue;
    }
    if (Unit.empty())
      ArraySamples::checkRows(*Header, *Targets.front().Input);
    Set->addNextUnseen(Header->Shape.front());
  }
  return Set;
}

std::shared_ptr<Shards> openChars(std::vector<Object> Files,
                                  std::string &Vocabulary,
                                  const std::vector<Target> &Targets) {
  static constexpr std::string_view Unit = "character";
  std::optional<DataFile> Piped;
  if (Files.front().Version.empty())
    Piped = openDataFile(Files.front());
  auto Open = [Piped](const Object &File) {
    return Piped ? *Piped : openDataFile(File);
  };
  if (Vocabulary.empty())
    for (const Object &File : Files)
      Vocabulary = learnVocabulary(Open(File), Vocabulary);
  auto Set = std::make_shared<Shards>(
      std::move(Files),
      [=](const Object &File) {
        return convertInCache(File, "chars 1 " + Vocabulary, [&](Sink &To) {
          writeIds(Open(File), Vocabulary, To);
        });
      },
      [=](const Object &File, SharedBytes Ids) {
        return viewArray(viewIds(File.Name, std::move(Ids), Vocabulary), Unit,
                         Targets);
      });
  Set->Unit = Unit;
  for (const Object &File : Set->files())
    Set->addNext(Set->loader()(File));
  return Set;
}

} // namespace ingot::runtime
