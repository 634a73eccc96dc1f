#include "runtime/trainer/probe/Diagnosis.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ingot::runtime {

static const char *nameOf(abi::Role Role) {
  switch (Role) {
  case abi::ROLE_INPUT:
    return "input";
  case abi::ROLE_OPTION:
    return "option";
  case abi::ROLE_PARAMETER:
  case abi::ROLE_FROZEN:
    return "parameter";
  default:
    return "state";
  }
}

static std::string headline(const Finding &Found) {
  const abi::ProbedValue &Value = Found.value();
  const char *What = Found.Ranges[Found.Place].NaNs ? "NaN" : "an infinity";
  if (Found.Given)
    return fmt::format("{}: {} '{}' holds {}", Value.location(),
                       nameOf(Found.Given->role()), Found.Given->name(), What);
  if (Value.literal())
    return fmt::format("{}: a constant holds {}", Value.location(), What);
  return fmt::format("{}: `{}` makes {}", Value.location(), Value.op(), What);
}

/// The source line, with a caret under its column.
static std::string quote(const abi::Probes &Probes, const std::string &Place) {
  auto Found = Probes.lines().find(Place);
  auto Column = parseNumber<size_t>(Place.substr(Place.rfind(':') + 1));
  if (Found == Probes.lines().end() || !Column)
    return "";
  std::string Indent(*Column - 1, ' ');
  for (size_t At = 0; At < std::min(Indent.size(), Found->second.size()); ++At)
    Indent[At] = Found->second[At] == '\t' ? '\t' : ' ';
  return fmt::format("{}\n{}^\n", Found->second, Indent);
}

static std::string row(std::string_view Title, std::string_view Text) {
  return fmt::format("  {:<9}{}\n", Title, Text);
}

static std::string describe(const Finding &Found, int Place) {
  const abi::ProbedValue &Value = Found.Kernel->values(Place);
  std::string Range = Found.Ranges[Place].describe();
  return fmt::format("{}[{}]{}{}", nameOf(toDataType(Value.type())),
                     fmt::join(Value.shape(), ", "), Range.empty() ? "" : " ",
                     Range);
}

static std::string advise(const Finding &Found) {
  const abi::ProbedValue &Value = Found.value();
  if (Value.type() != abi::F16 || Found.Ranges[Found.Place].NaNs != 0)
    return "";
  return fmt::format("f16 ends at 65504: try {}`precision = bf16`, or pass "
                     "`precision = f32` to the call\n",
                     Value.phase() == "backward" ? "a lower `loss_scale`, "
                                                 : "");
}

std::string diagnose(const Trail &Found, const abi::Probes &Probes,
                     const SampleNamer &NameSample) {
  if (!Found.Origin && !Found.Infinity)
    return "";
  const Finding &Cause = Found.Origin ? *Found.Origin : *Found.Infinity;
  const abi::ProbedValue &Value = Cause.value();
  std::string Text = headline(Cause) + "\n" + quote(Probes, Value.location());
  if (!Value.layer().empty())
    Text += row("layer", Value.layer());
  if (!Value.op().empty())
    Text += row("pass", Value.phase());
  bool TakesInfinity = false;
  for (int Number = 0; uint32_t Operand : Value.operands()) {
    Text += row(fmt::format("input {}", ++Number), describe(Cause, Operand));
    TakesInfinity |= Cause.Ranges[Operand].isBad();
  }
  Text += row(Value.op().empty() ? "value" : "result",
              describe(Cause, Cause.Place));

  const Finding *Source =
      TakesInfinity && Found.Infinity ? &*Found.Infinity : &Cause;
  if (Source != &Cause)
    Text += row("after", headline(*Source));
  if (Source->Given && Source->Given->role() == abi::ROLE_INPUT)
    Text += row("sample", NameSample(*Source->Given,
                                     Source->Ranges[Source->Place].FirstBad));
  return Text + advise(Cause);
}

} // namespace ingot::runtime
