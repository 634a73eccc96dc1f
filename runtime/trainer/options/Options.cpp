#include "runtime/trainer/options/Options.h"

#include "runtime/abi/Credentials.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/options/Requirements.h"

#include <fmt/format.h>

#include <cmath>

namespace ingot::runtime {

static constexpr std::string_view Withheld = "(credentials)";

static const abi::Option &findOption(const abi::Program &Program,
                                     const std::string &Name) {
  std::vector<std::string> Names;
  for (const abi::Option &Option : Program.options()) {
    if (Option.name() == Name)
      return Option;
    Names.push_back(Option.name());
  }
  if (Names.empty())
    throw UsageError("unknown option '{}' in --set: the model has no options",
                     Name);
  throw UsageError("unknown option '{}' in --set (the model has: {}){}", Name,
                   fmt::join(Names, ", "), suggest(Name, Names));
}

static double parseOptionNumber(std::string_view Name, std::string_view Text) {
  std::optional<double> Number =
      parseNumber<double>(Text.starts_with('+') ? Text.substr(1) : Text);
  if (!Number || !std::isfinite(static_cast<float>(*Number)))
    throw UsageError("option '{}' takes a finite number that fits in f32, not "
                     "'{}'",
                     Name, Text);
  return *Number;
}

Options::Options(const abi::Program &Program,
                 std::span<const std::string> Assignments) {
  for (const abi::Option &Option : Program.options())
    Current[Option.name()] =
        Option.has_number() ? fmt::to_string(Option.number()) : Option.text();
  for (const std::string &Assignment : Assignments) {
    size_t Equals = Assignment.find('=');
    if (Equals == std::string::npos)
      throw UsageError("--set takes NAME=VALUE, not '{}'", Assignment);
    std::string Name = Assignment.substr(0, Equals);
    std::string Value = Assignment.substr(Equals + 1);
    if (findOption(Program, Name).has_number())
      Value = fmt::to_string(parseOptionNumber(Name, Value));
    Current[Name] = Assigned[Name] = Value;
  }
  // The others may yet be inherited.
  checkRequirements(Program, Assigned);
  for (const abi::Option &Option : Program.options())
    if (!Option.has_number() && Current[Option.name()] != Option.text() &&
        isSecret(Program, Option.name()))
      Secrets.insert(Option.name());
}

static std::string privatePartsOf(std::string_view Path) {
  abi::UrlParts Url(Path);
  return std::string(Url.User).append(Url.Query);
}

bool Options::isSecret(const abi::Program &Program,
                       const std::string &Name) const {
  if (!privatePartsOf(Current.at(Name)).empty())
    return true;
  Options Emptied = *this;
  Emptied.Current[Name] = "";
  std::vector<std::string> Used;
  for (const auto *Block : {&Program.train_data(), &Program.validation_data()})
    for (const abi::Reader &Reader : *Block)
      if (privatePartsOf(expand(Reader.path(), Used)) !=
          privatePartsOf(Emptied.expand(Reader.path(), Used)))
        return true;
  return false;
}

Options::Values Options::values() const {
  Values Shown = Current;
  for (const std::string &Name : Secrets)
    Shown[Name] = Withheld;
  return Shown;
}

void Options::inherit(const Values &Saved, const Values &Defaults,
                      Source From) {
  bool OfWeights = From == Source::Weights;
  for (auto &[Name, Value] : Current) {
    auto Found = Saved.find(Name);
    if (Found == Saved.end() || Found->second == Value ||
        Secrets.contains(Name))
      continue;
    const std::string &Old = Found->second;
    auto Default = Defaults.find(Name);
    bool IsEdited = Default != Defaults.end() && Default->second != Value;
    if (Assigned.contains(Name) || (IsEdited && Default->second == Old &&
                                    From != Source::RunWithDefinitions)) {
      note(fmt::format("option '{}' changes from {} to {}{}", Name, Old, Value,
                       OfWeights ? "" : " for the rest of the run"));
    } else if (Old == Withheld) {
      throw UsageError("option '{0}' held credentials, which no checkpoint "
                       "keeps; give it again with --set {0}=...",
                       Name);
    } else if (IsEdited) {
      throw Error("the default of option '{0}' has changed from {1} to {2}, "
                  "and the run had {3}; "
                  "say which holds, with --set {0}={2} or --set {0}={3}",
                  Name, Default->second, Value, Old);
    } else {
      note(fmt::format("option '{}' stays {}, as in the {}", Name, Old,
                       OfWeights ? "weights' run" : "checkpoint"));
      Value = Old;
    }
  }
}

std::string Options::expand(const abi::Template &Template,
                            std::vector<std::string> &Used) const {
  std::string Result;
  std::string_view Rest = Template.text();
  while (!Rest.empty()) {
    if (Rest.starts_with("{{") || Rest.starts_with("}}")) {
      Result += Rest.front();
      Rest.remove_prefix(2);
    } else if (Rest.starts_with('{')) {
      size_t Close = Rest.find('}');
      auto Option = Current.find(std::string(Rest.substr(1, Close - 1)));
      if (Close == std::string_view::npos || Option == Current.end())
        throw Error("invalid program: \"{}\" names no option", Template.text());
      Result += Option->second;
      Used.push_back(Option->first);
      Rest.remove_prefix(Close + 1);
    } else {
      Result += Rest.front();
      Rest.remove_prefix(1);
    }
  }
  return Result;
}

void Options::upload(Executor &Exec) const {
  checkRequirements(Exec.program(), Current);
  for (const auto &[Name, Value] : Current) {
    const abi::Tensor *Tensor = Exec.find(abi::ROLE_OPTION, Name);
    if (!Tensor)
      continue;
    std::optional<double> Number = parseNumber<double>(Value);
    if (!Number)
      throw Error("option '{}' is a number, but its saved value is '{}'", Name,
                  Value);
    Exec.set(*Tensor, static_cast<float>(*Number));
  }
}

} // namespace ingot::runtime
