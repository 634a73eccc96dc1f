/// \file
/// What the elaborations of one model must agree on.

#ifndef INGOT_FRONTEND_VALUES_REGISTRY_H
#define INGOT_FRONTEND_VALUES_REGISTRY_H

#include "dialects/nn/Ops.h"
#include "frontend/syntax/Source.h"
#include "llvm/ADT/MapVector.h"

#include <deque>
#include <map>
#include <set>

namespace ingot::frontend {

/// Names one evaluation of a piece of syntax by the calls and loop iterations
/// that lead to it, so it is the same in every mode whatever other branches do.
using Site = size_t;

/// A parameter, or state of the model or of an optimizer.
struct Persistent {
  std::string Path;
  nn::Role Role;
  mlir::RankedTensorType Type;
  /// In the user's own files.
  Span Where;
  mlir::Location Loc;
  /// Whether it is state that `freeze` names, and so never changes.
  bool IsHeld = false;

  std::string symbol() const { return nn::GlobalOp::getSymbolFor(Role, Path); }
};

/// A range check that waits for the options; see `exec.require`.
struct Requirement {
  std::string Condition;
  std::vector<std::string> Message;

  auto operator<=>(const Requirement &) const = default;
};

/// Training fills it in; the other modes look things up.
struct Registry {
  /// In the order of their declarations.
  std::deque<Persistent> Tensors;
  std::map<std::string, Persistent *> BySymbol;
  /// The `N` of each call that was named `layer_N`.
  std::map<Site, unsigned> LayerNumbers;
  std::map<Site, uint32_t> RandomStreams;
  std::set<uint32_t> InitializerStreams;
  /// Each with the first line that made it. Any mode may add to them.
  llvm::MapVector<Requirement, mlir::Location, std::map<Requirement, unsigned>>
      Requirements;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_REGISTRY_H
