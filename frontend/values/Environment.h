/// \file
/// What a built-in function may ask of the code that calls it.

#ifndef INGOT_FRONTEND_VALUES_ENVIRONMENT_H
#define INGOT_FRONTEND_VALUES_ENVIRONMENT_H

#include "dialects/nn/Builder.h"
#include "frontend/values/Argument.h"
#include "frontend/values/BatchAxis.h"
#include "frontend/values/Registry.h"

namespace ingot::frontend {

/// Which part of the file the running code serves. That decides what it may
/// use.
enum class Purpose : uint8_t { Constant, Data, Setting, Model, Optimizer };

/// The `param` or `state` whose initializer is running.
struct Initialization {
  const Persistent *Tensor;
  unsigned Draws = 0;
};

class Environment {
public:
  explicit Environment(UsedTexts &Used) : Used(Used) {}
  virtual ~Environment() = default;

  /// Its ops get the current layer path and user's line as their location.
  virtual nn::Builder &builder() = 0;
  virtual BatchAxis &batchAxis() = 0;
  /// Null outside an initializer.
  virtual Initialization *initialization() = 0;
  virtual Registry &registry() = 0;
  virtual Site site() const = 0;

  /// Charges \p Work against the limit.
  virtual void spend(int64_t Work, Span Where) = 0;
  Object makeList(std::vector<Object> Items, Span Where);
  Object joinLists(const List &First, const List &Second, Span Where);
  Text makeText(std::string Characters, Span Where, bool IsTemplate = false);
  virtual Object makeReader(Reader New) = 0;

  virtual mlir::Value readControl(llvm::StringRef Name) = 0;
  /// Has the step check that \p Indices are in range. Gives the copy of them
  /// that one lookup, and nothing else, must use.
  virtual mlir::Value requireInRange(llvm::StringRef What,
                                     const Argument &Indices,
                                     int64_t Limit) = 0;
  /// Notes a batch norm, and gives the samples that share its statistics.
  virtual int64_t useNormGroup(Span Where) = 0;

  /// Has the mean of a term that is \p Losses divide by the sum of \p Weights.
  virtual void weigh(mlir::Value Losses, mlir::Value Weights, Span Where) = 0;
  /// The gradient of the sum of \p Of for \p By.
  virtual mlir::Value differentiate(mlir::Value Of, const Argument &By,
                                    Span Where) = 0;
  /// For the parameter of the optimizer in progress: see UpdateRule::update.
  virtual mlir::Value findUsedRows() = 0;
  /// Each sample's length, if \p Input is one whose length varies. Otherwise
  /// null.
  virtual mlir::Value findLength(mlir::Value Input) const = 0;

  /// Calls \p Function within the call in progress.
  virtual Argument call(const Argument &Function,
                        llvm::ArrayRef<Argument> Passed) = 0;
  /// Starts the graph of a loop: what is built until endLoop() and depends on a
  /// variable goes into it.
  virtual void beginLoop(int64_t Times, bool Reverse, Span Where) = 0;
  /// The variables of the innermost loop, and its turn's place from 0.
  virtual Object carry(const Object &Initial) = 0;
  virtual Object take(const Object &Whole) = 0;
  virtual Object getIndex() = 0;
  /// Gives the last value of each carried variable, whose \p Next these are,
  /// and then each of \p Stacked for all turns.
  virtual llvm::SmallVector<mlir::Value> endLoop(mlir::ValueRange Next,
                                                 mlir::ValueRange Stacked) = 0;
  /// An i64 that tells the turns of all loops in progress apart, or null.
  virtual mlir::Value countTurns() = 0;

  /// Refuses \p What unless the code serves one of \p Allowed.
  virtual void requirePurpose(std::initializer_list<Purpose> Allowed,
                              const llvm::Twine &What, Span Where) const = 0;

private:
  UsedTexts &Used;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_ENVIRONMENT_H
