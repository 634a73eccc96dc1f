/// \file
/// What each op of exec must hold by itself. What a whole plan must hold is
/// checked by the pass `verify-plan`.

#include "dialects/exec/Ops.h"

using namespace mlir;

namespace ingot::exec {

LogicalResult ExecDialect::verifyOperationAttribute(Operation *Op,
                                                    NamedAttribute Given) {
  StringRef Name = Given.getName();
  if (Name != FlopsAttribute && Name != BytesAttribute)
    return Op->emitOpError("has the unknown attribute '") << Name << "'";
  if (!isa<IntegerAttr>(Given.getValue()))
    return Op->emitOpError("needs an integer for '") << Name << "'";
  return success();
}

LogicalResult SliceAttr::verify(function_ref<InFlightDiagnostic()> Complain,
                                Arena, int64_t Offset, int64_t Bytes, int64_t,
                                ArrayRef<int64_t>) {
  if (Offset < 0 || Bytes < 0)
    return Complain() << "a slice has no negative offset or size";
  return success();
}

static bool liesAt(SliceAttr One, SliceAttr Other) {
  return One.getArena() == Other.getArena() &&
         One.getOffset() == Other.getOffset() &&
         One.getBytes() == Other.getBytes();
}

static bool isPositive(int64_t Number) { return Number > 0; }

LogicalResult RecipeOp::verify() {
  if (getSteps().has_value() == getEpochs().has_value())
    return emitOpError("needs either steps or epochs");
  if (getBatchAttr().getInt() < 1)
    return emitOpError("needs a batch of at least 1");
  return success();
}

LogicalResult HoldoutAttr::verify(function_ref<InFlightDiagnostic()> Fail,
                                  FloatAttr Share, bool Last, StringAttr By) {
  if (!(Share.getValueAsDouble() > 0 && Share.getValueAsDouble() < 1))
    return Fail() << "a holdout's share lies between 0 and 1";
  if (Last && By)
    return Fail() << "a holdout is the end or whole groups, but not both";
  return success();
}

LogicalResult TableFormatAttr::verify(
    function_ref<InFlightDiagnostic()> Fail, ArrayAttr Columns, Missing,
    ArrayAttr Marks, bool, bool, Unknown, StringAttr, StringAttr, StringAttr,
    std::optional<uint64_t>, std::optional<uint64_t>, ArrayAttr Header) {
  if (Columns.empty())
    return Fail() << "a table needs a column";
  for (ArrayAttr Texts : {Columns, Marks, Header})
    if (Texts && !llvm::all_of(Texts, llvm::IsaPred<StringAttr>))
      return Fail() << "a table's names and marks are strings";
  return success();
}

LogicalResult SettingsOp::verify() {
  if (static_cast<int64_t>(getMicroBatch()) < 1 ||
      static_cast<int64_t>(getReplicas()) < 1)
    return emitOpError("needs a micro_batch and replicas of at least 1");
  if (double Share = getRecomputed().convertToDouble();
      !(Share >= 0 && Share <= 1))
    return emitOpError("needs a recomputed share from 0 to 1");
  return success();
}

LogicalResult OutputOp::verify() {
  if (getEntriesAttr().getInt() < 1)
    return emitOpError("needs an entry");
  return success();
}

LogicalResult ArenaOp::verify() {
  if (getBytesAttr().getInt() < 0)
    return emitOpError("has a negative size");
  if (getData() && getArena() != Arena::Constant)
    return emitOpError("has data, but is not the constant arena");
  if (getData() && getData()->size() > getBytes())
    return emitOpError("has more data than bytes");
  return success();
}

LogicalResult TensorOp::verify() {
  auto Whole = cast<RankedTensorType>(getType());
  int64_t Bytes = Whole.getNumElements() * nn::bytesOf(Whole.getElementType());
  if (!getSharded() && getSlice().getBytes() != Bytes)
    return emitOpError("needs a slice of ") << Bytes << " bytes";
  return success();
}

static LogicalResult verifyCommands(Block &List) {
  for (Operation &Op : List)
    if (!isa<LaunchOp, GemmOp, ConvOp, LoopOp, StartOp, WaitOp>(Op))
      return Op.emitOpError("is not a command");
  return success();
}

LogicalResult CommandsOp::verify() {
  if (getRows() < 0 || getTemporaries() < 0)
    return emitOpError("has a negative size");
  return verifyCommands(*getBody());
}

LogicalResult LoopOp::verify() {
  if (getTimes() < 1 || !llvm::equal(getCarried().getAsRange<SliceAttr>(),
                                     getNext().getAsRange<SliceAttr>(), liesAt))
    return emitOpError("needs a turn, and a next value in each carried place");
  return verifyCommands(*getBody());
}

LogicalResult LaunchOp::verify() {
  for (SliceAttr Updated : getUpdates().getAsRange<SliceAttr>())
    if (llvm::none_of(getReads().getAsRange<SliceAttr>(),
                      [&](SliceAttr Read) { return liesAt(Read, Updated); }))
      return emitOpError("updates ") << Updated << ", which it does not read";
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &Symbols) {
  Operation *Kernel = Symbols.lookupNearestSymbolFrom(*this, getKernelAttr());
  if (!Kernel)
    return emitOpError("names no kernel");
  auto Routine = dyn_cast<nn::RoutineOp>(Kernel);
  if (Routine &&
      (getReads().size() != Routine.getBody()->getNumArguments() ||
       getWrites().size() + getUpdates().size() != Routine.getYielded().size()))
    return emitOpError(
        "needs a slice for each argument and result of its routine");
  return success();
}

LogicalResult MergedOp::verify() {
  if (getRoutines().empty() || getRoutines().size() != getPointers().size())
    return emitOpError("needs routines, and a list of pointers for each");
  return success();
}

LogicalResult MergedOp::verifySymbolUses(SymbolTableCollection &Symbols) {
  using enum nn::Skeleton;
  for (auto [Name, Numbers] :
       llvm::zip(getRoutines().getAsRange<FlatSymbolRefAttr>(),
                 getPointers().getAsRange<DenseI64ArrayAttr>())) {
    auto Routine = Symbols.lookupNearestSymbolFrom<nn::RoutineOp>(*this, Name);
    if (!Routine ||
        (!llvm::is_contained({Map, Row, Column}, Routine.getSkeleton()) &&
         Routine.getOps<nn::DistributeOp>().empty()))
      return emitOpError(
          "can run only map, row and column routines, and distributions");
    int64_t Pointers = Routine.getBody()->getNumArguments();
    for (unsigned Result : llvm::seq<unsigned>(Routine.getYielded().size()))
      Pointers += Routine.getOverwritten(Result) ? 0 : 1;
    if (Pointers != Numbers.size())
      return emitOpError("gives a routine the wrong number of pointers");
  }
  return success();
}

LogicalResult GemmOp::verify() {
  if (!isa<FloatType>(getElement()) ||
      !isa<FloatType>(getResultElement().value_or(getElement())))
    return emitOpError("multiplies only floats");
  if (!llvm::all_of(getSizes(), isPositive))
    return emitOpError("needs positive sizes");
  if (getLhsStrides().size() != 3 || getRhsStrides().size() != 3)
    return emitOpError("needs three strides for each operand");
  if (getActivation() != nn::Activation::Gelu &&
      getPreactivation().has_value() !=
          (getActivation() == nn::Activation::GeluGrad))
    return emitOpError("has a preactivation only for GELU and its slope");
  if (getSums().has_value() == (getSummed() == nn::Summed::None))
    return emitOpError("has sums just if it sums an operand");
  if ((getBias() || getSums() || getActivation() != nn::Activation::None) ==
      getFallback().empty())
    return emitOpError(
        "has a fallback just if it has a bias, sums or an activation");
  return success();
}

LogicalResult ConvOp::verify() {
  if (!isa<FloatType>(getElement()))
    return emitOpError("convolves only floats");
  for (auto [Slice, Sizes] : {std::pair(getImages(), getImagesShape()),
                              {getFilter(), getFilterShape()},
                              {getFeatures(), getFeaturesShape()}})
    if (Sizes.size() != 4 || !llvm::all_of(Sizes, isPositive) ||
        Slice.getBytes() != nn::countOf(Sizes) * nn::bytesOf(getElement()))
      return emitOpError("needs tensors of four axes that fill their slices");
  if (getStride().size() != 2 || getPadding().size() != 2 ||
      getDilation().size() != 2)
    return emitOpError("needs a stride, padding and dilation for two axes");
  return success();
}

LogicalResult StartOp::verify() {
  if (getKind() == nn::Collective::AllReduce &&
      !liesAt(getSource(), getTarget()))
    return emitOpError("all-reduces only in place");
  if (nn::sums(getKind()) && !getElement().isF32() &&
      !getElement().isInteger(64))
    return emitOpError("sums only f32 and i64");
  if (!getSource().getSteps().empty() || !getTarget().getSteps().empty())
    return emitOpError("takes no slice that moves");
  return success();
}

} // namespace ingot::exec
