/// \file
/// The command `ingot topo`.

#ifndef INGOT_TOOLS_INGOT_TOPO_H
#define INGOT_TOOLS_INGOT_TOPO_H

#include <CLI/CLI.hpp>

#include <string>

namespace ingot {

class TopoCommand {
public:
  /// Adds the command to \p Tool, which fills this in as it parses.
  explicit TopoCommand(CLI::App &Tool);
  TopoCommand(const TopoCommand &) = delete;
  TopoCommand &operator=(const TopoCommand &) = delete;

  bool wasGiven() const;
  /// Returns the exit status.
  int run() const;

private:
  int measure() const;

  CLI::App &Command;
  bool Measures = false;
  std::string Target;
  unsigned Replicas = 0;
};

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_TOPO_H
