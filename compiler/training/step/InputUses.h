/// \file
/// How a model depends on the numbers that readers give its inputs. With that a
/// run knows when it may code an input anew, and when ids will not fit.

#ifndef INGOT_COMPILER_TRAINING_STEP_INPUTUSES_H
#define INGOT_COMPILER_TRAINING_STEP_INPUTUSES_H

#include "compiler/training/step/Checks.h"

#include <set>

namespace ingot::step {

class InputUses {
public:
  /// From the graph of a whole batch in training, and its checks.
  void find(mlir::Block &Graph, const Findings &Found,
            llvm::ArrayRef<Suspect> Suspects);
  /// For the inputs whose readers learn a coding.
  void declare(mlir::OpBuilder &B, mlir::ModuleOp Module) const;

private:
  /// See InputUse in program.proto.
  struct Use {
    std::set<std::string> Weights;
    llvm::SmallVector<int64_t> Room;
  };

  void limit(const IndexUse &Lookup);

  std::map<std::string, Use, std::less<>> ByInput;
};

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_INPUTUSES_H
