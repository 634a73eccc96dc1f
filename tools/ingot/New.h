/// \file
/// The command `ingot new`.

#ifndef INGOT_TOOLS_INGOT_NEW_H
#define INGOT_TOOLS_INGOT_NEW_H

#include "runtime/abi/program.pb.h"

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
  /// Throws, and then leaves nothing behind. \p Arguments are the process's.
  void run(char **Arguments) const;

private:
  CLI::App &Command;
  std::string Name, Kind = "table";
  /// Of the user's own table.
  std::string Table, Target;
  abi::Reader::Layout Layout;
};

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_NEW_H
