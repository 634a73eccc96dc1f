/// \file
/// The command `ingot new`.

#ifndef INGOT_TOOLS_INGOT_NEW_H
#define INGOT_TOOLS_INGOT_NEW_H

#include <string>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
} // namespace CLI

namespace ingot {

class NewCommand {
public:
  /// Adds the command to \p Tool, which fills this in as it parses.
  explicit NewCommand(CLI::App &Tool);
  NewCommand(const NewCommand &) = delete;
  NewCommand &operator=(const NewCommand &) = delete;

  bool wasGiven() const;
  /// Throws, and then leaves nothing behind.
  void run() const;

private:
  CLI::App &Command;
  std::string Name, Kind = "table";
};

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_NEW_H
