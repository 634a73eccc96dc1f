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

Tensors evaluate(Operation *Op, ArrayRef<Tensor> Operands) {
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
  Globals After = Before;
  Frame Locals;
  for (Operation &Op : *Entry.getBody()) {
    if (auto Read = dyn_cast<nn::ReadOp>(Op)) {
      Locals.bind(Op.getResults(), Before.at(Read.getGlobal().str()));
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

} // namespace ingot::reference
