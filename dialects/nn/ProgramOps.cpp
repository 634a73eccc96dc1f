/// \file
/// Verifiers of the ops that give a program its structure.

#include "dialects/nn/Loops.h"

using namespace mlir;
using namespace ingot::nn;

std::string GlobalOp::getSymbolFor(Role Kind, StringRef Name) {
  if (Kind == Role::Parameter || Kind == Role::Frozen || Kind == Role::State)
    return Name.str();
  return (stringifyRole(Kind) + "$" + Name).str();
}

std::optional<Role> ingot::nn::getPrefixedRole(ReadOp Read) {
  auto [Prefix, Name] = Read.getGlobal().split('$');
  return Name.empty() ? std::nullopt : symbolizeRole(Prefix);
}

StringRef GlobalOp::getTensorName() {
  StringRef Name = getSymName();
  Name.consume_front(getSymbolFor(getRole(), ""));
  return Name;
}

static LogicalResult verifyWritesOnce(Block &Graph) {
  DenseSet<StringRef> Written;
  for (WriteOp Write : Graph.getOps<WriteOp>())
    if (!Written.insert(Write.getGlobal()).second)
      return Write.emitOpError("writes ")
             << Write.getGlobalAttr() << " a second time";
  return success();
}

LogicalResult EntryOp::verifyRegions() { return verifyWritesOnce(*getBody()); }

static LogicalResult verifyVariable(LoopOp Loop, Operation *Op, Value Seen) {
  auto Write = dyn_cast<WriteOp>(Op);
  std::optional<Variable> Named = findVariable(Op);
  Value Outside = Named ? getOutside(Loop, *Named) : Value();
  bool IsPerTurn = Named && Named->isPerTurn();
  if (!Outside || (Write ? !Named->isWritten() || Write.getGuard()
                         : Named->Is == Variable::Stacked))
    return Op->emitOpError("names no variable that it may use so");
  if (elementOf(Outside) != elementOf(Seen) ||
      countOf(Outside) != countOf(Seen) * (IsPerTurn ? Loop.getTimes() : 1))
    return Op->emitOpError("does not match the loop's ") << Outside.getType();
  return success();
}

LogicalResult LoopOp::verifyRegions() {
  size_t Carried = getCarried().size();
  if (getTimes() < 1 || getNumResults() < Carried ||
      !llvm::equal(getCarried(), getResults().take_front(Carried), isAlike))
    return emitOpError("needs a turn, and a result like each carried operand");
  if (llvm::range_size(getOps<WriteOp>()) != getNumResults())
    return emitOpError("needs a write for each result");
  for (auto Read : getOps<ReadOp>())
    if (failed(verifyVariable(*this, Read, Read)))
      return failure();
  for (auto Write : getOps<WriteOp>())
    if (failed(verifyVariable(*this, Write, Write.getValue())))
      return failure();
  return verifyWritesOnce(*getBody());
}

WaitOp StartOp::getWait() { return cast<WaitOp>(*getToken().user_begin()); }

LogicalResult StartOp::verify() {
  if (!getToken().hasOneUse() ||
      getToken().user_begin()->getBlock() != (*this)->getBlock())
    return emitOpError("needs one wait, in its own block");
  if (getInputs().empty() ||
      (getInputs().size() > 1 && getKind() != Collective::AllReduce) ||
      !llvm::all_equal(llvm::map_range(getInputs(), elementOf)))
    return emitOpError("takes one tensor, or all-reduces several of one type");
  return success();
}

LogicalResult WaitOp::verify() {
  if (!getStart() || getStart().getInputs().size() != getNumResults())
    return emitOpError("needs a result for each operand of its start");
  return success();
}

static LogicalResult verifyAccess(Operation *Op, FlatSymbolRefAttr Symbol,
                                  Type Accessed,
                                  SymbolTableCollection &Symbols) {
  // A loop verifies the uses of its own variables.
  if (isa<LoopOp>(Op->getParentOp()))
    return success();
  auto Global = Symbols.lookupNearestSymbolFrom<GlobalOp>(Op, Symbol);
  if (!Global)
    return Op->emitOpError("names no global");
  if (Global.getType() != Accessed &&
      !(isa<ReadOp>(Op) && Global.getWhole() == Accessed))
    return Op->emitOpError("does not match the global's type ")
           << Global.getType();
  return success();
}

LogicalResult ReadOp::verifySymbolUses(SymbolTableCollection &Symbols) {
  return verifyAccess(*this, getGlobalAttr(), getType(), Symbols);
}

LogicalResult WriteOp::verifySymbolUses(SymbolTableCollection &Symbols) {
  return verifyAccess(*this, getGlobalAttr(), getValue().getType(), Symbols);
}

/// Checks that \p Body takes \p Inputs and yields \p Outputs.
static LogicalResult verifySignature(Operation *Op, Block *Body,
                                     TypeRange Inputs, TypeRange Outputs) {
  if (!llvm::equal(Body->getArgumentTypes(), Inputs))
    return Op->emitOpError("has operands that differ from the region's");
  if (!isa<YieldOp>(Body->back()) ||
      !llvm::equal(Body->back().getOperandTypes(), Outputs))
    return Op->emitOpError("has results that differ from those yielded");
  return success();
}

Merge GradOp::getMerge(OpResult Result) {
  if (!getMerges() || Result.getResultNumber() >= getYielded().size())
    return Merge::Sum;
  auto Name = cast<StringAttr>(getMergesAttr()[Result.getResultNumber()]);
  return symbolizeMerge(Name).value_or(Merge::Sum);
}

LogicalResult GradOp::verifyRegions() {
  if (getNumResults() < getParameters().size() + getSeeds().size() ||
      !llvm::equal(getGradients().getTypes(), getParameters().getTypes()) ||
      !llvm::equal(getYielded().take_front(getSeeds().size()).getTypes(),
                   getSeeds().getTypes()))
    return emitOpError("needs an objective like each seed and a gradient like "
                       "each parameter");
  if (ArrayAttr Merges = getMergesAttr();
      Merges &&
      (Merges.size() != getYielded().size() ||
       !llvm::all_of(Merges.getAsValueRange<StringAttr>(), [](StringRef Name) {
         return symbolizeMerge(Name).has_value();
       })))
    return emitOpError("needs one of sum, same and fault for each yielded "
                       "value");
  auto NamesParameters = [&](DenseI64ArrayAttr Numbers) {
    return llvm::all_of(Numbers.asArrayRef(), [&](size_t Number) {
      return Number < getParameters().size();
    });
  };
  if (ArrayAttr Reaches = getReachesAttr();
      Reaches &&
      (Reaches.size() != getSeeds().size() ||
       !llvm::all_of(Reaches.getAsRange<DenseI64ArrayAttr>(), NamesParameters)))
    return emitOpError("needs the numbers of some parameters for each seed");
  return verifySignature(*this, getBody(), getParameters().getTypes(),
                         getYielded().getTypes());
}

static LogicalResult verifyOverwrites(Operation *Op, Block *Body,
                                      ArrayRef<int64_t> Overwrites) {
  if (Overwrites.empty())
    return success();
  auto Fits = [&](int64_t Argument, Value Result) {
    return Argument == -1 ||
           (Argument >= 0 && Argument < Body->getNumArguments() &&
            llvm::count(Overwrites, Argument) == 1 &&
            isAlike(Body->getArgument(Argument), Result));
  };
  if (!llvm::equal(Overwrites, Body->back().getOperands(), Fits))
    return Op->emitOpError("must pair each result with -1 or with an operand "
                           "of its type that no other overwrites");
  return success();
}

LogicalResult FusionOp::verifyRegions() {
  if (failed(verifySignature(*this, getBody(), getOperandTypes(),
                             getResultTypes())))
    return failure();
  return verifyOverwrites(*this, getBody(), getOverwrites());
}

LogicalResult RoutineOp::verifyRegions() {
  return verifyOverwrites(*this, getBody(), getOverwrites());
}

std::optional<unsigned> RoutineOp::getOverwritten(unsigned Result) {
  if (getOverwrites().empty() || getOverwrites()[Result] < 0)
    return std::nullopt;
  return getOverwrites()[Result];
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &Symbols) {
  auto Routine =
      Symbols.lookupNearestSymbolFrom<RoutineOp>(*this, getRoutineAttr());
  if (!Routine)
    return emitOpError("names no routine");
  return verifySignature(*this, Routine.getBody(), getOperandTypes(),
                         getResultTypes());
}
