/// \file
/// The values of a model's options in one run.

#ifndef INGOT_RUNTIME_TRAINER_OPTIONS_OPTIONS_H
#define INGOT_RUNTIME_TRAINER_OPTIONS_OPTIONS_H

#include "runtime/abi/program.pb.h"
#include "runtime/engine/core/Executor.h"
#include "runtime/io/data/PathOptions.h"

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace ingot::runtime {

class Options : public PathOptions {
public:
  /// Option names and values as text; equal numbers have equal text.
  using Values = std::map<std::string, std::string>;

  /// The defaults, overridden by "NAME=VALUE" \p Assignments. Throws UsageError
  /// for an unknown name, a bad number, or one that is out of range.
  Options(const abi::Program &Program,
          std::span<const std::string> Assignments);

  /// Fit to show and to save: a mark stands for each assigned value that
  /// reaches the user or the query of a URL.
  Values values() const;

  /// Where values are inherited from. In a run that was built with a -D that
  /// this executable lacks, a default may differ without having been edited.
  enum class Source : uint8_t { Weights, Run, RunWithDefinitions };

  /// Takes each of \p Saved that is not assigned, unless its default has been
  /// edited since \p Defaults. Tells the user wherever the two differ. Throws
  /// if either could be meant, or if a value that is needed was withheld.
  void inherit(const Values &Saved, const Values &Defaults, Source From);

  std::string expand(const abi::Template &Template,
                     std::vector<std::string> &Used) const override;

  /// Writes the numbers into their tensors. Throws UsageError if they are out
  /// of range, wherever they came from.
  void upload(Executor &Exec) const;

private:
  bool isSecret(const abi::Program &Program, const std::string &Name) const;

  Values Current;
  Values Assigned;
  std::set<std::string> Secrets;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_OPTIONS_OPTIONS_H
