/// \file
/// Gives the tests a command line for the store.
///
/// Each line of standard input is a command, with tabs between its words, and
/// gets one line in answer. So a test can change a server between two steps.

#include "runtime/io/store/Bucket.h"
#include "runtime/io/store/Cache.h"
#include "runtime/io/store/Lookahead.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

using namespace ingot::runtime;

namespace {

class Session {
public:
  std::string perform(const std::vector<std::string> &Words);

private:
  const Object &object(const std::string &Index) const {
    return Objects.at(std::stoul(Index));
  }
  /// Keeps \p Content pinned, and spells it.
  std::string keep(SharedBytes Content);

  std::vector<Object> Objects;
  std::vector<SharedBytes> Pinned;
  std::optional<Lookahead> Ahead;
};

} // namespace

static std::string hex(std::string_view Bytes) {
  static constexpr std::string_view Digits = "0123456789abcdef";
  std::string Text;
  for (unsigned char Byte : Bytes)
    Text.append(1, Digits[Byte / 16]).append(1, Digits[Byte % 16]);
  return Text;
}

std::string Session::keep(SharedBytes Content) {
  return hex(asText(Pinned.emplace_back(std::move(Content)).Bytes));
}

std::string Session::perform(const std::vector<std::string> &Words) {
  const std::string &Command = Words.front();
  std::vector<std::string> Answer;
  if (Command == "find") {
    Objects = findObjects(Words.at(1));
    for (const Object &Found : Objects)
      Answer.push_back(fmt::format("{} {}", Found.Name, Found.Size));
  } else if (Command == "heads") {
    for (const std::string &Head : readHeads(Objects, std::stoul(Words.at(1))))
      Answer.push_back(hex(Head));
  } else if (Command == "pin") {
    return keep(pin(object(Words.at(1))));
  } else if (Command == "take") {
    return keep(Ahead.value().take(object(Words.at(1))));
  } else if (Command == "convert") {
    // The result is the recipe and then the source.
    const Object &Source = object(Words.at(1));
    std::string Ran = "kept";
    std::string Content =
        keep(pinConverted(Source, Words.at(2), [&](File &Out) {
          Ran = "made";
          Out.write(std::as_bytes(std::span(Words[2])));
          Out.write(pin(Source).Bytes);
        }));
    Answer = {Ran, Content};
  } else if (Command == "announce") {
    std::vector<Lookahead::Wish> Order;
    for (const std::string &Index : std::span(Words).subspan(1))
      Order.push_back({object(Index), object(Index).Size});
    if (!Ahead)
      Ahead.emplace(pin, Cache().capacity() / 3);
    Ahead->announce(Order);
  } else if (Command == "release") {
    Pinned.clear();
  } else if (Command == "url") {
    return Bucket(Words.at(1)).urlOf(Words.at(2), {});
  } else {
    throw Error("unknown command '{}'", Command);
  }
  return fmt::to_string(fmt::join(Answer, "\t"));
}

int main() { // NOLINT(bugprone-exception-escape)
  Session Store;
  for (std::string Line; std::getline(std::cin, Line);) {
    std::vector<std::string_view> Words = split(Line, '\t');
    try {
      Line = "ok " + Store.perform({Words.begin(), Words.end()});
    } catch (const Error &Failure) {
      Line = std::string("error ") + Failure.what();
      std::ranges::replace(Line, '\n', ' ');
    }
    std::cout << Line << '\n' << std::flush;
  }
}
