/// \file
/// The parts of a URL that may hold credentials. The compiler keeps them out of
/// executables, and the runtime out of messages and checkpoints.

#ifndef INGOT_RUNTIME_ABI_CREDENTIALS_H
#define INGOT_RUNTIME_ABI_CREDENTIALS_H

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::abi {

inline std::string lowered(std::string_view Text) {
  std::string Result(Text);
  for (char &Letter : Result)
    Letter =
        static_cast<char>(std::tolower(static_cast<unsigned char>(Letter)));
  return Result;
}

inline bool isAlphanumeric(char Letter) {
  return std::isalnum(static_cast<unsigned char>(Letter)) != 0;
}

/// Where the first "?name=" in \p Text starts. That shape tells a query from a
/// wildcard, where a '?' may be either.
inline size_t findParameter(std::string_view Text) {
  for (size_t At = Text.find('?'); At != std::string_view::npos;
       At = Text.find('?', At + 1)) {
    size_t End = At + 1;
    while (End < Text.size() &&
           (isAlphanumeric(Text[End]) || Text[End] == '_' || Text[End] == '-'))
      ++End;
    if (Text.substr(End, 1) == "=" && isAlphanumeric(Text[At + 1]))
      return At;
  }
  return std::string_view::npos;
}

/// Four pieces that add up to a text. One that is no URL is all Place.
struct UrlParts {
  std::string_view Scheme; ///< "https://".
  std::string_view User;   ///< "name:password@".
  std::string_view Place;  ///< "host/path".
  std::string_view Query;  ///< "?name=value".

  explicit UrlParts(std::string_view Text) : Place(Text) {
    constexpr size_t None = std::string_view::npos;
    size_t Colon = Text.find("://");
    if (Colon == None || Text.find('/') < Colon)
      return;
    Scheme = take(Colon + 3);

    // What follows a colon and is no port is a password, slashes and all.
    std::string_view Host = Place.substr(0, Place.find_first_of("/?#"));
    size_t At = Host.rfind('@');
    if (size_t Port = Host.find(':');
        At == None && Port != None && !Host.starts_with('[') &&
        (Host.ends_with(':') ||
         Host.find_first_not_of("0123456789", Port + 1) != None))
      At = Place.rfind('@');
    if (At != None)
      User = take(At + 1);

    // In a bucket, '?' is a wildcard and '#' a letter.
    std::string_view Rest = Place;
    Place =
        Rest.substr(0, lowered(Scheme) == "s3://" ? findParameter(Rest)
                                                  : Rest.find_first_of("?#"));
    Query = Rest.substr(Place.size());
  }

  /// All but the user and the query.
  std::string shown() const { return std::string(Scheme).append(Place); }

private:
  std::string_view take(size_t Count) {
    std::string_view Front = Place.substr(0, Count);
    Place.remove_prefix(Count);
    return Front;
  }
};

inline constexpr const char *BucketTakesNoCredentials =
    "comes with credentials, which an s3:// path cannot take; set "
    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE (and write a "
    "wildcard before 'name=' as *)";

/// The rest of the quotation that holds \p Text's word at \p At, or nothing if
/// no quotation opens in that word.
inline std::optional<std::string_view> quotedFrom(std::string_view Text,
                                                  size_t At) {
  size_t Open = Text.substr(0, At).find_last_of(" \t'\"");
  if (Open == std::string_view::npos || Text[Open] == ' ' || Text[Open] == '\t')
    return std::nullopt;
  size_t End = At;
  // A password may hold a quote, which more of the URL then follows.
  auto GoesOn = [](char Next) {
    return isAlphanumeric(Next) ||
           std::string_view("@&%=-_!$*+~").find(Next) != std::string::npos;
  };
  while (End < Text.size() &&
         (Text[End] != Text[Open] ||
          (End + 1 < Text.size() && GoesOn(Text[End + 1]))))
    End += Text[End] == '\\' ? 2 : 1;
  return Text.substr(At, End - At);
}

/// For each byte of \p Line, whether it is in the user or the query of a URL.
/// Only positions count, and no parameter's name.
inline std::vector<bool> markCredentials(std::string_view Line) {
  constexpr size_t None = std::string_view::npos;
  std::vector<bool> Marks(Line.size());
  auto Mark = [&](std::string_view Part) {
    if (!Part.empty())
      std::fill_n(Marks.begin() + (&Part.front() - &Line.front()), Part.size(),
                  true);
  };
  auto Word = [&](size_t At) {
    return Line.substr(At, Line.find_first_of(" \t", At) - At);
  };
  for (size_t Colon = Line.find("://"); Colon != None;
       Colon = Line.find("://", Colon + 1)) {
    size_t Begin = Colon;
    while (Begin > 0 && isAlphanumeric(Line[Begin - 1]))
      --Begin;
    std::optional<std::string_view> Quoted = quotedFrom(Line, Begin);
    Mark(UrlParts(Quoted.value_or(Line.substr(Begin))).User);
    Mark(UrlParts(Quoted.value_or(Word(Begin))).Query);
  }

  // A query may stand apart from its scheme: after a space in the path, after
  // an interpolation, or in a string of its own.
  size_t From = std::min({Line.find("://"), Line.find('}'), Line.find("\"?")});
  while (From < Line.size()) {
    size_t Offset = findParameter(Line.substr(From));
    if (Offset == None)
      break;
    From += Offset;
    if (!Marks[From])
      Mark(quotedFrom(Line, From).value_or(Word(From)));
    ++From;
  }
  return Marks;
}

/// \p Message without the user and the query of any URL in it.
inline std::string withoutCredentials(std::string_view Message) {
  std::string Result;
  while (!Message.empty()) {
    std::string_view Line = Message.substr(0, Message.find('\n'));
    std::vector<bool> Marks = markCredentials(Line);
    for (size_t At = 0; At < Line.size(); ++At)
      if (!Marks[At])
        Result += Line[At];
    Result += Message.substr(Line.size(), 1);
    Message.remove_prefix(std::min(Line.size() + 1, Message.size()));
  }
  return Result;
}

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_CREDENTIALS_H
