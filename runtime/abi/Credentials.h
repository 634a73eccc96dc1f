/// \file
/// The parts of a URL that may hold credentials. The compiler keeps them out of
/// executables, and the runtime out of messages and checkpoints.

#ifndef INGOT_RUNTIME_ABI_CREDENTIALS_H
#define INGOT_RUNTIME_ABI_CREDENTIALS_H

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace ingot::abi {

inline std::string lowered(std::string_view Text) {
  std::string Result(Text);
  for (char &Letter : Result)
    Letter =
        static_cast<char>(std::tolower(static_cast<unsigned char>(Letter)));
  return Result;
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
    if (Colon == None || Colon == 0 || Text.find('/') < Colon)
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

    std::string_view Rest = Place;
    Place = Rest.substr(0, Rest.find_first_of("?#"));
    Query = Rest.substr(Place.size());
    // In a bucket, '?' is a wildcard and '#' a letter.
    if (lowered(Scheme) == "s3://" && !hasSecretQuery()) {
      Place = Rest;
      Query = {};
    }
  }

  /// All but the user and the query.
  std::string shown() const { return std::string(Scheme).append(Place); }

  /// Whether a parameter has a value, and a name such as tokens have.
  bool hasSecretQuery() const {
    std::string Text = lowered(Query);
    for (size_t End = Text.find('='); End != std::string::npos;
         End = Text.find('=', End + 1)) {
      size_t Begin = Text.find_last_of("?#&/=", End - 1) + 1;
      std::string_view Name = std::string_view(Text).substr(Begin, End - Begin);
      if (Text[Begin - 1] == '/' || End + 1 == Text.size() ||
          Text[End + 1] == '&')
        continue;
      for (const char *Word :
           {"auth", "credential", "key", "pass", "secret", "sig", "token"})
        if (Name.find(Word) != std::string::npos)
          return true;
    }
    return false;
  }

  /// An empty password is none.
  bool holdsCredentials() const {
    return (User.size() > 1 && !User.ends_with(":@")) || hasSecretQuery();
  }

private:
  std::string_view take(size_t Count) {
    std::string_view Front = Place.substr(0, Count);
    Place.remove_prefix(Count);
    return Front;
  }
};

/// \p Message without the user and the query of any URL in it.
inline std::string withoutCredentials(std::string_view Message) {
  std::string Result;
  for (size_t Colon = Message.find("://"); Colon != std::string_view::npos;
       Colon = Message.find("://")) {
    size_t Begin = Colon;
    while (Begin > 0 &&
           std::isalnum(static_cast<unsigned char>(Message[Begin - 1])) != 0)
      --Begin;
    size_t End =
        std::min(Message.find_first_of(" \t\n'\"", Colon), Message.size());
    Result += Message.substr(0, Begin);
    Result += UrlParts(Message.substr(Begin, End - Begin)).shown();
    Message.remove_prefix(End);
  }
  return Result.append(Message);
}

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_CREDENTIALS_H
