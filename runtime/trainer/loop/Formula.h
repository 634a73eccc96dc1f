/// \file
/// Finishes a metric that is no mean over samples.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_FORMULA_H
#define INGOT_RUNTIME_TRAINER_LOOP_FORMULA_H

#include "runtime/engine/core/Step.h"

namespace ingot::runtime {

/// See `Node` in program.proto. Once it has seen as many samples, it allocates
/// nothing.
class Formula {
public:
  /// \p Nodes and \p Model must outlive it.
  Formula(const google::protobuf::RepeatedPtrField<abi::Node> &Nodes,
          const Step &Model);

  bool isEmpty() const { return Values.empty(); }
  /// Takes in the reports of the batch that was collected last.
  void add(uint64_t Samples);
  /// Takes in what the other replicas have. All must call it.
  void merge(Communicator &Job);
  /// Its value for that many samples. It then starts afresh.
  double finish(uint64_t Samples);

private:
  /// One row, or one for each sample.
  struct Value {
    const abi::Node *Node;
    const abi::Tensor *Report = nullptr;
    std::vector<double> Numbers = {};
    size_t Width = 0;

    size_t rows() const { return Width == 0 ? 0 : Numbers.size() / Width; }
    double at(size_t Row, size_t Place) const {
      return Numbers.at((rows() == 1 ? 0 : Row) * Width + Place);
    }
  };

  void combine(Value &Own, std::span<const double> More);
  void compute(Value &Own, uint64_t Samples);
  void rank(const Value &Of, Value &Own);

  const Step &Model;
  std::vector<Value> Values;
  std::vector<double> Read;
  std::vector<size_t> Order;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_FORMULA_H
