/// \file
/// What a user's code computes, in the terms in which it was written.

#ifndef INGOT_FRONTEND_VALUES_CALLTRACE_H
#define INGOT_FRONTEND_VALUES_CALLTRACE_H

#include "frontend/values/Object.h"

#include <map>

namespace ingot::frontend {

/// A dataflow graph, hashed as a Merkle tree is, whose nodes are the operators,
/// subscripts and calls in the user's files. The user's own functions are
/// inlined. A library function or a built-in is one node, made of its name and
/// the arguments that differ from their defaults, so the ops that it builds
/// have no part.
///
/// Checkpoints and weights store these hashes, and later releases must arrive
/// at the same ones: never change how a node is hashed. Of the functions that
/// call one which they are passed, `scan` and `repeat`, the node holds what
/// that gave.
class CallTrace {
public:
  /// An argument, under its parameter's name.
  using Operand = std::pair<llvm::StringRef, Object>;

  /// A node for \p What on \p Operands, whose order does not matter.
  Origin add(llvm::StringRef What, llvm::ArrayRef<Operand> Operands = {},
             std::string Layer = {});
  /// Tells \p Draw from the earlier calls with its arguments, which drew other
  /// random numbers.
  void distinguish(Origin Draw);
  /// \p Value, with each tensor in it marked as that result of \p Source.
  Object mark(Object Value, Origin Source);

  /// Equal for objects that are the same to a model, as 1 and 1.0 are.
  uint64_t hash(const Object &Value) const;
  uint64_t hash(Origin Source) const { return Nodes[Source].Hash; }

  /// The nodes that matter even if no result of theirs is used.
  void addEffect(Origin Source) { Effects.push_back(Source); }
  llvm::ArrayRef<Origin> effects() const { return Effects; }

  /// For each layer, a hash of its own nodes among those that \p Roots need.
  std::map<std::string, uint64_t>
  hashLayers(llvm::ArrayRef<Origin> Roots) const;

private:
  struct Node {
    /// With and without what its tensor operands come from.
    uint64_t Hash = 0, Alone = 0;
    llvm::SmallVector<Origin, 2> Inputs;
    std::string Layer;
  };

  /// With \p Inputs, tensors go there in place of counting.
  uint64_t hash(const Object &Value,
                llvm::SmallVectorImpl<Origin> *Inputs) const;

  /// The first stands for a tensor that only the library has seen.
  std::vector<Node> Nodes{1};
  std::vector<Origin> Effects;
  std::map<uint64_t, uint64_t> Draws;
};

/// The same on every host and in every release.
uint64_t combineHashes(llvm::StringRef Kind, llvm::ArrayRef<uint64_t> Parts);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_CALLTRACE_H
