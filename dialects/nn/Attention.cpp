/// \file
/// The shapes of attention, and how it scores.

#include "dialects/nn/Ops.h"

using namespace mlir;
using namespace ingot::nn;

/// Gives the types of an attention's result and log-sum-exp.
template <typename AdaptorT>
static LogicalResult inferAttention(std::optional<Location> Loc, AdaptorT Op,
                                    SmallVectorImpl<Type> &Types) {
  ArrayRef<int64_t> Q = shapeOf(Op.getQuery()), V = shapeOf(Op.getValue());
  if (Q.size() != 4 || V.size() != 4)
    return emitOptionalError(Loc, "attention takes [batch, time, heads, size]");
  RankedTensorType Like = typeOf(Op.getQuery());
  bool MayShare = std::is_same_v<AdaptorT, AttentionGradOp::Adaptor>;
  int64_t Heads = MayShare && V[2] > 0 && Q[2] % V[2] == 0 ? V[2] : Q[2];
  if (Op.getKey().getType() != Like.clone({Q[0], V[1], Heads, Q[3]}) ||
      Op.getValue().getType() != Like.clone({Q[0], V[1], Heads, V[3]}))
    return emitOptionalError(Loc, "the key and value do not fit the query");
  for (Value Each : {Op.getMask(), Op.getBias(), Op.getKept()})
    if (Each && shapeOf(Each) != ArrayRef<int64_t>{Q[0], Q[2], Q[1], V[1]})
      return emitOptionalError(
          Loc,
          "the mask, the bias and what is kept must be [batch, heads, T, S]");
  if (Op.getDocument() &&
      (shapeOf(Op.getDocument()) != Q.take_front(2) || Q[1] != V[1]))
    return emitOptionalError(Loc, "each query and key needs a document");
  if (Op.getProperties().window && !Op.getCausal())
    return emitOptionalError(Loc, "a window must be causal");

  Types.push_back(Like.clone({Q[0], Q[1], Q[2], V[3]}));
  Types.push_back(
      Like.clone({Q[0], Q[2], Q[1]}, Float32Type::get(Like.getContext())));
  return success();
}

LogicalResult AttentionOp::inferReturnTypes(MLIRContext *,
                                            std::optional<Location> Loc,
                                            Adaptor Op,
                                            SmallVectorImpl<Type> &Types) {
  return inferAttention(Loc, Op, Types);
}

LogicalResult AttentionGradOp::inferReturnTypes(MLIRContext *,
                                                std::optional<Location> Loc,
                                                Adaptor Op,
                                                SmallVectorImpl<Type> &Types) {
  SmallVector<Type> Forward;
  if (failed(inferAttention(Loc, Op, Forward)))
    return failure();
  if (Op.getGradient().getType() != Forward[0] ||
      Op.getLogSumExp().getType() != Forward[1] ||
      Op.getDelta().getType() != Forward[1])
    return emitOptionalError(Loc, "the operands do not fit the attention");
  IntegerAttr Packed = Op.getProperties().packed;
  int64_t Rows = Packed ? Packed.getInt() : 0;
  int64_t Columns = 0;
  for (Value Each : Op.getOperands().take_front(3)) {
    if (Rows == 0)
      Types.push_back(Each.getType());
    else if (Rows < 0 || countOf(Each) % Rows != 0)
      return emitOptionalError(Loc, "a gradient does not divide into ", Rows,
                               " rows");
    else
      Columns += countOf(Each) / Rows;
  }
  if (Rows != 0)
    Types.push_back(typeOf(Op.getQuery()).clone({Rows, Columns}));
  return success();
}

template <typename OpT>
static Scoring findScoring(OpT Op) {
  FloatAttr Cap = Op.getSoftcapAttr();
  return {Op.getCausal(),
          Op.getScale().convertToDouble(),
          Op.getPrecision(),
          static_cast<int64_t>(Op.getWindow()),
          Cap ? std::optional(Cap.getValueAsDouble()) : std::nullopt,
          Op.getMask(),
          Op.getBias(),
          Op.getKept(),
          Op.getDocument()};
}

Scoring Scoring::of(Operation *Op) {
  auto Forward = dyn_cast<AttentionOp>(Op);
  return Forward ? findScoring(Forward)
                 : findScoring(cast<AttentionGradOp>(Op));
}

bool ingot::nn::isPerScore(OpOperand &Use) {
  Operation *Op = Use.getOwner();
  unsigned Tensors = isa<AttentionOp>(Op) ? 3 : 6;
  return isa<AttentionOp, AttentionGradOp>(Op) &&
         Use.getOperandNumber() >= Tensors && rankOf(Use.get()) == 4;
}

template <typename OpT>
static void buildAttention(OpBuilder &B, OperationState &State,
                           ValueRange Tensors, const Scoring &Rule) {
  typename OpT::Properties Settings;
  SmallVector<Value> Operands(Tensors);
  llvm::append_range(Operands, ArrayRef<Value>{Rule.Mask, Rule.Bias, Rule.Kept,
                                               Rule.Document});
  for (auto [Size, Operand] :
       llvm::zip_equal(Settings.operandSegmentSizes, Operands))
    Size = Operand ? 1 : 0;
  llvm::erase(Operands, Value());
  Settings.causal = B.getBoolAttr(Rule.Causal);
  Settings.scale = B.getF64FloatAttr(Rule.Scale);
  Settings.precision = B.getAttr<PrecisionAttr>(Rule.Format);
  if (Rule.Window != 0)
    Settings.window = B.getI64IntegerAttr(Rule.Window);
  if (Rule.Softcap)
    Settings.softcap = B.getF64FloatAttr(*Rule.Softcap);

  State.addOperands(Operands);
  State.getOrAddProperties<typename OpT::Properties>() = Settings;
  if (failed(OpT::inferReturnTypes(
          B.getContext(), State.location,
          typename OpT::Adaptor(Operands, {}, Settings), State.types)))
    llvm::report_fatal_error("built an attention of tensors that do not fit");
}

void AttentionOp::build(OpBuilder &B, OperationState &State, ValueRange Tensors,
                        const Scoring &Rule) {
  buildAttention<AttentionOp>(B, State, Tensors, Rule);
}

void AttentionGradOp::build(OpBuilder &B, OperationState &State,
                            ValueRange Tensors, const Scoring &Rule) {
  buildAttention<AttentionGradOp>(B, State, Tensors, Rule);
}
