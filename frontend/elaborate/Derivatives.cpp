/// \file
/// `grad`, and the `gradient` of a function.

#include "frontend/builtins/Conversion.h"
#include "frontend/elaborate/Elaborator.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

static bool holdsFloats(const Object &Given) {
  return Given.tensor() && !elementOf(Given.tensor()).isInteger();
}

void Compilation::failUndifferentiable(Operation *Op) const {
  if (isa<AttentionGradOp>(Op))
    fail(findSpan(Op->getLoc()),
         "a fused attention has no second derivative; where 'grad' passes "
         "through it, write it as softmax(q @ transpose(k) * scale) @ v");
  fail(findSpan(Op->getLoc()), "this has no derivative");
}

Value Elaborator::differentiate(Value Of, const Argument &By, Span Where) {
  requirePurpose({Purpose::Model}, "'grad'", Where);
  if (!Shared.Derive)
    fail(Where, "'grad' must be called by its name");
  if (!holdsFloats(By.Value))
    By.failExpected("a tensor of floats");
  Value Seed = B.constantLike(1, Of);

  // With no listener, each op keeps the line of the one that it derives from.
  Block &Graph = *B.getInsertionBlock();
  nn::Builder Plain(currentLocation(), B.getContext());
  Plain.setInsertionPointToEnd(&Graph);
  std::variant<Value, Operation *> Found =
      Shared.Derive(Plain, Of, Seed, By.Value.tensor());
  OpsBuilt += std::distance(Seed.getDefiningOp()->getIterator(), Graph.end());
  spend(std::ssize(Graph.getOperations()), Where);
  if (Operation **Stuck = std::get_if<Operation *>(&Found))
    Shared.failUndifferentiable(*Stuck);
  if (!std::get<Value>(Found))
    fail(Where, "no gradient leads from the first argument of 'grad' to the "
                "second; pass the very tensor that it is computed from");
  return std::get<Value>(Found);
}

/// The arguments that \p Count gradients are for: the tensors, else those of
/// floats, else all.
static SmallVector<Argument> findDifferentiated(ArrayRef<Argument> Values,
                                                size_t Count) {
  auto Tensors = llvm::filter_to_vector(
      Values, [](const Argument &Each) { return Each.Value.is<Value>(); });
  auto Floats = llvm::filter_to_vector(
      Values, [](const Argument &Each) { return holdsFloats(Each.Value); });
  for (ArrayRef<Argument> Some : {ArrayRef(Tensors), ArrayRef(Floats), Values})
    if (Some.size() == Count)
      return SmallVector<Argument>(Some);
  return SmallVector<Argument>(ArrayRef(Tensors));
}

Object Elaborator::attachGradient(const ast::Function &Rule,
                                  ArrayRef<Argument> Values,
                                  const Object &Result, Span Where) {
  StringRef Name = Rule.Name.text();
  SmallVector<Value> Inputs, Gradients;
  for (const Argument &Each : Values)
    if (holdsFloats(Each.Value))
      Inputs.push_back(Each.Value.tensor());
    else if (Each.Value.holdsTensor() && !Each.Value.tensor())
      fail(Each.Where,
           "'{0}' has a 'gradient', so each tensor must be an argument of its "
           "own",
           Name);
  // A rule may call its own function, and nothing else takes a derivative.
  if (Inputs.empty() || Goal != Purpose::Model || Initializing ||
      llvm::is_contained(Rules, &Rule))
    return Result;
  if (!holdsFloats(Result))
    fail(Where,
         "'{0}' has a 'gradient', so it must return one tensor of floats, but "
         "returns {1}",
         Name, describe(Result));

  Object Output = Value(B.make<DetachOp>(Result.tensor()));
  Output.From = Result.From;
  Value Incoming = B.make<IncomingOp>(Output.tensor(), Inputs);
  SmallVector<Argument> Passed(Values);
  Passed.append({{Output, Where}, {traceSource(Incoming, "incoming"), Where}});
  Effects Before = effects();
  Operation *First = Incoming.getDefiningOp();
  Rules.push_back(&Rule);
  Argument Returned = runFunction(Rule, Passed, Where);
  Rules.pop_back();
  if (Declarations != Before.Declarations ||
      llvm::any_of(
          llvm::make_range(First->getIterator(), First->getBlock()->end()),
          llvm::IsaPred<RandomOp>))
    fail(Rule.Name, "a 'gradient' cannot declare a tensor or draw random "
                    "numbers; pass those as arguments");

  ArrayRef<Object> Given =
      Returned.Value.list() ? Returned.asList() : ArrayRef(Returned.Value);
  SmallVector<Argument> Wanted = findDifferentiated(Values, Given.size());
  if (Wanted.size() != Given.size())
    fail(Returned.Where,
         "'{0}' got {1}, so its gradient must return as many, or none for each "
         "that has none; but it returns {2}",
         Name, countNoun(Wanted.size(), "tensor", "tensors"), Given.size());
  for (auto [Each, Gradient] : llvm::zip_equal(Wanted, Given)) {
    if (!holdsFloats(Each.Value))
      continue;
    Value Input = Each.Value.tensor();
    Value Own =
        toTensor(*this, Returned.with(Gradient).valueOr(0.0), elementOf(Input));
    if (!broadcastsTo(shapeOf(Own), shapeOf(Input)))
      fail(Returned.Where,
           "the gradient of '{0}' must have its shape, {1}, but has {2}",
           Each.Name, printShape(Input), printShape(Own));
    Gradients.push_back(B.broadcast(Own, shapeOf(Input)));
  }
  Object Attached = Value(
      B.make<CustomGradientOp>(Output.tensor(), Incoming, Inputs, Gradients));
  Attached.From = Result.From;
  // Weights mean the same whatever they were trained by.
  return Training ? traceSource(Attached, "gradient",
                                {{"x", Result}, {"rule", Returned.Value}})
                  : Attached;
}

} // namespace ingot::frontend
