#include "test/conformance/Graph.h"

#include "compiler/driver/Compile.h"
#include "compiler/driver/Pipeline.h"
#include "dialects/exec/Ops.h"

#include <bit>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::conformance {

using reference::Tensor;

MLIRContext &getTestContext() {
  struct Loaded {
    Loaded() {
      DialectRegistry Registry;
      registerDialects(Registry);
      registerIngotPasses();
      Context.appendDialectRegistry(Registry);
      Context.loadDialect<NNDialect, exec::ExecDialect>();
    }
    MLIRContext Context{MLIRContext::Threading::DISABLED};
  };
  static Loaded Shared;
  return Shared.Context;
}

Graph::Graph(uint64_t Seed)
    : nn::Builder(UnknownLoc::get(&getTestContext()), &getTestContext()),
      Bool(getI1Type()), U8(getIntegerType(8, /*isSigned=*/false)),
      I32(getI32Type()), I64(getI64Type()), F16(getF16Type()),
      BF16(getBF16Type()), F32(getF32Type()), Bits(Seed),
      Module(ModuleOp::create(getLoc())) {
  setInsertionPointToEnd(Module->getBody());
  Entry = EntryOp::create(*this, EntryKind::Train, 0);
  createBlock(&Entry.getGraph());
}

void Graph::setPrecision(Precision Format) {
  InsertionGuard Restore(*this);
  setInsertionPointToStart(Module->getBody());
  exec::SettingsOp::create(*this, TypeRange(), ValueRange())
      .setPrecision(Format);
}

double Graph::drawReal(double Low, double High) {
  return Low + (High - Low) * static_cast<double>(Bits() >> 11) * 0x1p-53;
}

int64_t Graph::drawInteger(int64_t Low, int64_t High) {
  return Low + static_cast<int64_t>(Bits() % (High - Low + 1));
}

std::string Graph::declare(Role Kind, Tensor Values) {
  std::string Symbol =
      (Kind == Role::State ? "out" : "in") + std::to_string(Initial.size());
  InsertionGuard Restore(*this);
  setInsertionPoint(Entry);
  GlobalOp::create(*this, Symbol, Kind, Values.type());
  Initial[Symbol] = std::move(Values);
  return Symbol;
}

Expr Graph::input(Tensor Values) {
  Type Stored = Values.type();
  Values = Tensor::decode(Stored, Values.encode());
  std::string Symbol = declare(Role::Parameter, std::move(Values));
  InsertionGuard Restore(*this);
  setInsertionPointToStart(Entry.getBody());
  return make<ReadOp>(Stored, Symbol);
}

Expr Graph::tabulate(Sizes Shape, Type Element,
                     function_ref<double(int64_t)> ValueAt) {
  Tensor Values(RankedTensorType::get(Shape, Element));
  for (int64_t I : llvm::seq(Values.size())) {
    if (Values.isFloat())
      Values[I].Real = ValueAt(I);
    else
      Values[I].Integer = static_cast<int64_t>(ValueAt(I));
  }
  return input(std::move(Values));
}

Expr Graph::scalar(int64_t Number, Type Integer) {
  Tensor Values(RankedTensorType::get({}, Integer));
  Values[0].Integer = Number;
  return input(std::move(Values));
}

Expr Graph::uniform(Sizes Shape, Type Element, double Low, double High) {
  return tabulate(Shape, Element, [&](int64_t) { return drawReal(Low, High); });
}

Expr Graph::integers(Sizes Shape, Type Element, int64_t Low, int64_t High) {
  return tabulate(Shape, Element,
                  [&](int64_t) { return drawInteger(Low, High); });
}

Expr Graph::coarse(Sizes Shape, Type Element) {
  if (isa<FloatType>(Element))
    return tabulate(Shape, Element,
                    [&](int64_t) { return drawInteger(-8, 8) / 8.0; });
  Tensor Values(RankedTensorType::get(Shape, Element));
  for (reference::Scalar &Value : Values)
    Value.Integer = static_cast<int64_t>(Element == Bool ? Bits() % 2 : Bits());
  return input(std::move(Values));
}

Expr Graph::cyclic(Sizes Shape, Type Element) {
  std::array<double, 1009> Cycle;
  for (double &Each : Cycle)
    Each = drawInteger(-8, 8) / 8.0;
  return tabulate(Shape, Element,
                  [&](int64_t I) { return Cycle[I % std::ssize(Cycle)]; });
}

Tensor Graph::valueOf(Value V) const {
  Operation *Op = V.getDefiningOp();
  if (isa<ReadOp>(Op))
    return Initial.at(symbolOf(V));
  reference::Tensors Operands;
  for (Value Operand : Op->getOperands())
    Operands.push_back(valueOf(Operand));
  return reference::evaluate(Op, Operands)[cast<OpResult>(V).getResultNumber()];
}

Graph::Differentiated
Graph::differentiate(ValueRange Parameters,
                     function_ref<Value(ValueRange)> Forward) {
  Region Body;
  Value Objective;
  {
    InsertionGuard Restore(*this);
    Block *Ops = createBlock(&Body, {}, Parameters.getTypes(),
                             SmallVector(Parameters.size(), getLoc()));
    Objective = Forward(Ops->getArguments());
    YieldOp::create(*this, Objective);
  }
  // Few bits and never zero, so that every float type holds it exactly.
  double Unit = 1.0 / std::bit_ceil<uint64_t>(std::sqrt(countOf(Objective)));
  Value Seed = tabulate(shapeOf(Objective), elementOf(Objective), [&](int64_t) {
    return (chance(0.5) ? Unit : -Unit) * drawInteger(4, 12) / 8;
  });
  SmallVector<Type> Types = {Objective.getType()};
  llvm::append_range(Types, Parameters.getTypes());
  auto Grad = GradOp::create(*this, Types, Parameters, Seed);
  Grad.getForward().takeBody(Body);
  return {Grad.getResult(0), Seed,
          llvm::to_vector_of<Value>(Grad.getGradients())};
}

std::string Graph::output(Value V, Tolerance Allowed) {
  // No result is likely to be this, so an element that is not written shows.
  std::vector<std::byte> Pattern(bytesOf(V), std::byte{0x5a});
  std::string Symbol =
      declare(Role::State, Tensor::decode(V.getType(), Pattern));
  WriteOp::create(*this, Symbol, V, Value());
  Tolerances[Symbol] = Allowed;
  return Symbol;
}

void Graph::overwrite(Value Input, Value V, Tolerance Allowed, Value Guard) {
  WriteOp::create(*this, symbolOf(Input), V, Guard);
  Tolerances[symbolOf(Input)] = Allowed;
}

Tolerance Graph::toleranceOf(const std::string &Symbol) const {
  auto Found = Tolerances.find(Symbol);
  return Found == Tolerances.end() ? Bitwise : Found->second;
}

std::string Graph::symbolOf(Value Input) {
  return Input.getDefiningOp<ReadOp>().getGlobal().str();
}

} // namespace ingot::conformance
