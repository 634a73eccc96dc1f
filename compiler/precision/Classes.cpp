#include "compiler/precision/Classes.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

namespace {
template <PrecisionClass Class, typename OpT>
struct Member : Classified::ExternalModel<Member<Class, OpT>, OpT> {
  PrecisionClass getPrecisionClass(Operation *) const { return Class; }
  void multiplyIn(Operation *Op, Precision Format) const {
    if constexpr (multiplies(Class))
      cast<OpT>(Op).setPrecision(Format);
  }
};
} // namespace

template <PrecisionClass Class, typename... OpTs>
static void attach(MLIRContext &Context) {
  (OpTs::template attachInterface<Member<Class, OpTs>>(Context), ...);
}

void registerPrecisionClasses(DialectRegistry &Registry) {
  Registry.addExtension(+[](MLIRContext *Context, NNDialect *) {
    using enum PrecisionClass;
    attach<Matmul, MatmulOp, ExpertsOp, ConvOp, ConvInputGradOp>(*Context);
    attach<Attention, AttentionOp>(*Context);
    attach<Statistic, SoftmaxOp, LogSoftmaxOp, NormalizeOp, CrossEntropyOp>(
        *Context);
    attach<Layout, ReshapeOp, BroadcastOp, TransposeOp, SliceOp, ConcatOp,
           GatherOp, PickOp, PatchesOp, BarrierOp>(*Context);
    attach<Sum, AddOp>(*Context);
    attach<Rectifier, ReluOp>(*Context);
  });
}

PrecisionClass getPrecisionClass(Operation *Op) {
  auto Known = dyn_cast<Classified>(Op);
  return Known && !Op->hasAttr(PinnedAttribute) ? Known.getPrecisionClass()
                                                : PrecisionClass::Arithmetic;
}

} // namespace ingot
