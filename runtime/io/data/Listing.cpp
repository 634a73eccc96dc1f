#include "runtime/io/data/Listing.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/data/ImageSource.h"
#include "runtime/io/store/Local.h"
#include "runtime/support/Text.h"

#include <set>

namespace ingot::runtime {

std::string Listing::patternOf(const abi::Reader &Reader) const {
  std::vector<std::string> Names;
  return Values.expand(Reader.path(), Names);
}

const std::vector<Object> &Listing::list(const abi::Reader &Reader) {
  if (auto Found = Listed.find(&Reader); Found != Listed.end())
    return Found->second;
  std::vector<std::string> Names;
  std::string Pattern = Values.expand(Reader.path(), Names);
  std::string Hint;
  for (const std::string &Name : Names)
    Hint += fmt::format("{} --set {}=...",
                        Hint.empty() ? "; say where it is with" : " or", Name);
  return Listed[&Reader] = inReader(Reader, [&] {
           return Reader.has_images() ? listPictures(Pattern, Hint)
                                      : findObjects(Pattern, Hint);
         });
}

void Listing::checkLocalPaths() {
  for (const ReaderBlock *Block :
       {&Program.train_data(), &Program.validation_data()})
    for (const abi::Reader &Reader : *Block) {
      std::string Pattern = patternOf(Reader);
      std::error_code Ignored;
      if (abi::UrlParts(Pattern).Scheme.empty() &&
          !std::filesystem::exists(Pattern, Ignored))
        list(Reader);
    }
}

/// What is equal for all paths of one file.
static const std::string &identityOf(const Object &File) {
  return File.Remote ? File.Name : File.Version;
}

std::vector<Object> Listing::filesOf(const abi::Reader &Reader, Purpose For) {
  std::vector<Object> Files = list(Reader);
  std::string Pattern = patternOf(Reader);
  if (Files.size() == 1 && Files.front().Name == abi::UrlParts(Pattern).shown())
    return Files;

  // Of two globs, that of the validation data wins.
  bool Trains = For == Purpose::Training;
  std::set<std::string> Taken;
  for (const abi::Reader &Other :
       Trains ? Program.validation_data() : Program.train_data()) {
    std::string Named = patternOf(Other);
    std::error_code Ignored;
    if (Named == Pattern)
      return Files;
    if (!Trains && !std::filesystem::is_regular_file(Named, Ignored))
      Taken.insert(abi::UrlParts(Named).shown());
    else
      for (const Object &File : list(Other))
        Taken.insert(identityOf(File));
  }
  std::string Example;
  size_t Count = std::erase_if(Files, [&](const Object &File) {
    bool IsTaken = Taken.contains(identityOf(File));
    if (IsTaken && (Example.empty() || File.Name < Example))
      Example = File.Name;
    return IsTaken;
  });
  const char *Own = Trains ? "training" : "validation";
  const char *Others = Trains ? "validation" : "training";
  if (Files.empty())
    throw Error("the reader at {} has no {} data: all its files, such as '{}', "
                "are the {} data's; narrow a glob, or move the files",
                Reader.location(), Own, Example, Others);
  if (Count != 0)
    note(fmt::format("the {} data leaves out '{}'{}, which {} {} data", Own,
                     Example,
                     Count == 1 ? "" : fmt::format(" and {} more", Count - 1),
                     Count == 1 ? "is" : "are", Others));
  return Files;
}

} // namespace ingot::runtime
