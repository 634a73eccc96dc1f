/// \file
/// A module under test: its ops, the values of its inputs, and how close each
/// of its outputs must come to the interpreter's.

#ifndef INGOT_TEST_CONFORMANCE_GRAPH_H
#define INGOT_TEST_CONFORMANCE_GRAPH_H

#include "dialects/nn/Builder.h"
#include "test/conformance/Tolerance.h"
#include "test/reference/Interpreter.h"

#include <random>

namespace ingot::conformance {

using Sizes = llvm::ArrayRef<int64_t>;

/// The one context of all tests, with the compiler's dialects and passes.
mlir::MLIRContext &getTestContext();

/// Builds into one entry. Compiling is what costs time, so a test puts many
/// independent cases into one graph.
class Graph : public nn::Builder {
public:
  explicit Graph(uint64_t Seed = 0);
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;

  const mlir::Type Bool, U8, I32, I64, F16, BF16, F32;
  std::vector<mlir::Type> floatTypes() const { return {F16, BF16, F32}; }
  std::vector<mlir::Type> numberTypes() const {
    return {U8, I32, I64, F16, BF16, F32};
  }
  std::vector<mlir::Type> allTypes() const {
    return {Bool, U8, I32, I64, F16, BF16, F32};
  }

  /// The recipe's, by which kernels choose their vectors. The interpreter does
  /// not see it, so the graph must hold no matmul that leaves its own open.
  void setPrecision(nn::Precision Format);

  /// Random numbers that are the same with every standard library.
  double drawReal(double Low, double High);
  /// \p High is included.
  int64_t drawInteger(int64_t Low, int64_t High);
  bool chance(double Probability) { return drawReal(0, 1) < Probability; }
  template <typename T>
  T drawFrom(const std::vector<T> &Choices) {
    return Choices[drawInteger(0, std::ssize(Choices) - 1)];
  }

  /// A new global that starts as \p Values, rounded to their type.
  nn::Expr input(reference::Tensor Values);
  /// The same, from each row-major position's value.
  nn::Expr tabulate(Sizes Shape, mlir::Type Element,
                    llvm::function_ref<double(int64_t)> ValueAt);
  nn::Expr scalar(int64_t Number, mlir::Type Integer);
  nn::Expr uniform(Sizes Shape, mlir::Type Element, double Low = -1,
                   double High = 1);
  nn::Expr uniform(Sizes Shape) { return uniform(Shape, F32); }
  nn::Expr integers(Sizes Shape, mlir::Type Element, int64_t Low, int64_t High);
  /// Eighths from -1 to 1, or any values of a type that is no float. Sums of up
  /// to 2^18 of these, or of their products, are exact in f32 in any order.
  nn::Expr coarse(Sizes Shape, mlir::Type Element);
  /// Coarse floats that repeat after a prime number of places. A large case of
  /// these takes little room in the bundle that goes to a GPU.
  nn::Expr cyclic(Sizes Shape, mlir::Type Element);
  /// An input that holds the interpreter's value of \p V.
  nn::Expr precompute(mlir::Value V) { return input(valueOf(V)); }

  struct Differentiated {
    mlir::Value Objective, Seed;
    llvm::SmallVector<mlir::Value> Gradients;
  };
  /// Builds an nn.grad of \p Forward. Its seed is a random input of about unit
  /// norm, so that gradients do not grow with the objective's size.
  Differentiated
  differentiate(mlir::ValueRange Parameters,
                llvm::function_ref<mlir::Value(mlir::ValueRange)> Forward);

  /// Writes \p V to a new global, and gives its symbol.
  std::string output(mlir::Value V, Tolerance Allowed = Exact);
  /// Writes \p V to the global behind \p Input.
  void overwrite(mlir::Value Input, mlir::Value V, Tolerance Allowed = Exact,
                 mlir::Value Guard = {});

  mlir::ModuleOp module() const { return *Module; }
  const reference::Globals &initialValues() const { return Initial; }
  bool writes(const std::string &Symbol) const {
    return Tolerances.contains(Symbol);
  }
  /// A global that is never written must keep its bits.
  Tolerance toleranceOf(const std::string &Symbol) const;
  static std::string symbolOf(mlir::Value Input);

private:
  std::string declare(nn::Role Kind, reference::Tensor Values);
  reference::Tensor valueOf(mlir::Value V) const;

  std::mt19937_64 Bits;
  mlir::OwningOpRef<mlir::ModuleOp> Module;
  nn::EntryOp Entry;
  reference::Globals Initial;
  std::map<std::string, Tolerance> Tolerances;
};

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_GRAPH_H
