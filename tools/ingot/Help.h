/// \file
/// The end of each command's help.

#ifndef INGOT_TOOLS_INGOT_HELP_H
#define INGOT_TOOLS_INGOT_HELP_H

#include <initializer_list>
#include <string>

namespace ingot {

/// Each of \p Commands is what follows `ingot`.
inline std::string
formatExamples(std::initializer_list<const char *> Commands) {
  std::string Text = "Examples:";
  for (const char *Command : Commands)
    Text.append("\n  ingot ").append(Command);
  return Text;
}

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_HELP_H
