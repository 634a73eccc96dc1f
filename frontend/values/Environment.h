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
  Text makeText(std::string Characters, Span Where, bool IsTemplate = false);
  virtual Object makeReader(Reader New) = 0;

  /// To the model, the first sample is that of its micro-batch.
  virtual mlir::Value readControl(llvm::StringRef Name) = 0;
  /// Has the step check that \p Indices, which gave \p Result, are in range.
  virtual void requireInRange(llvm::StringRef What, const Argument &Indices,
                              int64_t Limit, mlir::Value Result) = 0;
  /// Refuses \p What unless the code serves one of \p Allowed.
  virtual void requirePurpose(std::initializer_list<Purpose> Allowed,
                              const llvm::Twine &What, Span Where) const = 0;

private:
  UsedTexts &Used;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_ENVIRONMENT_H
