#include "test/reference/Interpreter.h"

#include "test/reference/Families.h"

using namespace mlir;

namespace ingot::reference {
namespace {

/// The values of one block.
class Frame {
public:
  void bind(ValueRange Names, ArrayRef<Tensor> Contents) {
    for (auto [Name, Content] : llvm::zip_equal(Names, Contents)) {
      assert(Name.getType() == Content.type() && "a value of the wrong type");
      Values[Name] = Content;
    }
  }

  Tensors operandsOf(Operation &Op) const {
    Tensors Result;
    for (Value Operand : Op.getOperands())
      Result.push_back(Values.at(Operand));
    return Result;
  }

  void execute(Operation &Op) {
    bind(Op.getResults(), evaluate(&Op, operandsOf(Op)));
  }

private:
  DenseMap<Value, Tensor> Values;
};

} // namespace

static Tensors call(Block &Body, ArrayRef<Tensor> Arguments) {
  Frame Locals;
  Locals.bind(Body.getArguments(), Arguments);
  for (Operation &Op : Body.without_terminator())
    Locals.execute(Op);
  return Locals.operandsOf(*Body.getTerminator());
}

/// Runs the graph of an entry or a loop, whose reads may take any shape.
static Globals runGraph(Block &Graph, const Globals &Before) {
  Globals After = Before;
  Frame Locals;
  for (Operation &Op : Graph) {
    if (auto Read = dyn_cast<nn::ReadOp>(Op)) {
      Tensor Seen(Read.getType());
      llvm::copy(Before.at(Read.getGlobal().str()), Seen.begin());
      Locals.bind(Op.getResults(), Seen);
    } else if (auto Write = dyn_cast<nn::WriteOp>(Op)) {
      Tensors Operands = Locals.operandsOf(Op);
      if (!Write.getGuard() || Operands[1][0].Integer != 0)
        After[Write.getGlobal().str()] = Operands[0];
    } else if (Op.getNumResults() > 0) {
      Locals.execute(Op);
    }
  }
  return After;
}

static Tensors runLoop(nn::LoopOp Loop, ArrayRef<Tensor> Operands) {
  auto Name = [](const char *Kind, size_t Number) {
    return Kind + ("$" + std::to_string(Number));
  };
  size_t Carried = Loop.getCarried().size(), Sliced = Loop.getSliced().size();
  Globals Variables;
  for (auto [Number, Initial] : llvm::enumerate(Operands.take_front(Carried)))
    Variables[Name("carried", Number)] = Initial;
  for (auto [Number, Fixed] :
       llvm::enumerate(Operands.drop_front(Carried + Sliced)))
    Variables[Name("fixed", Number)] = Fixed;
  Tensors Results(Loop.getResultTypes().begin(), Loop.getResultTypes().end());

  for (int64_t Turn : llvm::seq(Loop.getTimes())) {
    int64_t Place = Loop.getReverse() ? Loop.getTimes() - 1 - Turn : Turn;
    for (auto [Number, All] :
         llvm::enumerate(Operands.slice(Carried, Sliced))) {
      Tensor Own(All.type().clone(All.shape().drop_front()));
      std::copy_n(All.begin() + Place * Own.size(), Own.size(), Own.begin());
      Variables[Name("sliced", Number)] = Own;
    }
    Variables = runGraph(*Loop.getBody(), Variables);
    for (auto [Number, Result] : llvm::enumerate(Results)) {
      bool Stacks = Number >= Carried;
      const Tensor &Own = Variables.at(
          Stacks ? Name("stacked", Number - Carried) : Name("carried", Number));
      llvm::copy(Own, Result.begin() + (Stacks ? Place * Own.size() : 0));
    }
  }
  return Results;
}

Tensors evaluate(Operation *Op, ArrayRef<Tensor> Operands) {
  if (auto Loop = dyn_cast<nn::LoopOp>(Op))
    return runLoop(Loop, Operands);
  if (auto Fusion = dyn_cast<nn::FusionOp>(Op))
    return call(*Fusion.getBody(), Operands);
  if (auto Call = dyn_cast<nn::CallOp>(Op)) {
    auto Routine = SymbolTable::lookupNearestSymbolFrom<nn::RoutineOp>(
        Op, Call.getRoutineAttr());
    return call(*Routine.getBody(), Operands);
  }
  for (auto *Family : {evaluateElementwise, evaluatePrimitive,
                       evaluateComposite, evaluateWindow}) {
    Tensors Results = Family(Op, Operands);
    for (Tensor &Result : Results)
      Result.narrow();
    if (!Results.empty())
      return Results;
  }
  llvm::report_fatal_error("the reference interpreter does not define " +
                           Op->getName().getStringRef());
}

Globals run(nn::EntryOp Entry, const Globals &Before) {
  return runGraph(*Entry.getBody(), Before);
}

} // namespace ingot::reference
