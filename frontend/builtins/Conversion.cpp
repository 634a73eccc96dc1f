#include "frontend/builtins/Conversion.h"

#include "frontend/values/IntegerRange.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

static bool holds(Type Element, double Number) {
  return getRange(Element).contains({Number, Number});
}

static Type promoteTypes(Type A, Type B) {
  if (!A || A == B)
    return B;
  if (A.isInteger() != B.isInteger())
    return A.isInteger() ? B : A;
  if (!A.isInteger())
    return Float32Type::get(A.getContext());
  return A.getIntOrFloatBitWidth() > B.getIntOrFloatBitWidth() ? A : B;
}

/// \p Common, which may be null, widened until it can take \p Number.
static Type admit(mlir::Builder &B, Type Common, const Object &Number) {
  if (Common && !Common.isInteger())
    return Common;
  if (Number.is<double>())
    return B.getF32Type();
  if (Number.is<bool>())
    return Common ? Common : B.getI1Type();
  if (!Common || Common.isInteger(1))
    return B.getI64Type();
  if (holds(Common, Number.real()))
    return Common;
  return holds(B.getI32Type(), Number.real()) ? B.getI32Type() : B.getI64Type();
}

/// The common element type of numbers and tensors. A scalar float tensor, such
/// as an option, does not widen 16-bit floats.
static Type findCommonType(mlir::Builder &B, ArrayRef<Argument> Operands) {
  Type Common, OfScalars;
  for (const Argument &Operand : Operands) {
    if (Value Tensor = Operand.Value.tensor()) {
      Type &Joined = rankOf(Tensor) == 0 ? OfScalars : Common;
      Joined = promoteTypes(Joined, elementOf(Tensor));
    } else if (!Operand.Value.isNumber()) {
      Operand.failExpected("a tensor or a number");
    }
  }
  if (OfScalars && (!Common || Common.isInteger()))
    Common = promoteTypes(Common, OfScalars);
  for (const Argument &Operand : Operands)
    if (Operand.Value.isNumber())
      Common = admit(B, Common, Operand.Value);
  return Common;
}

static Attribute toAttribute(nn::Builder &B, const Argument &Number,
                             Type Element) {
  double Real = Number.Value.real();
  if (!Element.isInteger())
    return B.getFloatAttr(Element, Real);
  if (Element.isInteger(1))
    return B.getBoolAttr(Real != 0);
  bool IsReal = Number.Value.is<double>();
  if (!holds(Element, std::trunc(Real)) || (IsReal && Real >= 0x1p63))
    fail(Number.Where, "{0} does not fit in {1}", print(Number.Value),
         printType(Element));
  return B.getIntegerAttr(Element, IsReal ? static_cast<int64_t>(Real)
                                          : Number.Value.integer());
}

/// Appends what lies under nested lists of the lengths \p Sizes.
static void flatten(const Argument &Given, ArrayRef<int64_t> Sizes,
                    std::vector<Argument> &Leaves) {
  const List *Items = Given.Value.list();
  if (Sizes.empty() ? Items != nullptr
                    : !Items || std::ssize(Items->Items) != Sizes.front())
    fail(Given.Where,
         "these lists differ in length or depth, so they make no tensor");
  if (!Items) {
    Leaves.push_back(Given);
    return;
  }
  for (const Object &Item : Items->Items)
    flatten({Item, Given.Where}, Sizes.drop_front(), Leaves);
}

/// Stacks tensors and numbers of one shape into the shape \p Sizes.
static Value stackLeaves(Environment &E, ArrayRef<Argument> Leaves, Shape Sizes,
                         Type Element) {
  SmallVector<Value> Pieces;
  for (const Argument &Leaf : Leaves) {
    E.spend(1, Leaf.Where);
    Pieces.push_back(toTensor(E, Leaf, Element));
    if (shapeOf(Pieces.back()) != shapeOf(Pieces.front()))
      fail(Leaf.Where,
           "the items have the shapes {0} and {1}, so they make no tensor",
           printShape(Pieces.front()), printShape(Pieces.back()));
  }
  llvm::append_range(Sizes, shapeOf(Pieces.front()));
  checkShape(Sizes, Leaves.front().Where);
  for (Value &Piece : Pieces)
    Piece = E.builder().unsqueeze(Piece, 0);
  return E.builder().reshape(E.builder().concat(Pieces, 0), Sizes);
}

static Value makeTensor(Environment &E, const Argument &Given, Type Element) {
  Shape Sizes;
  for (const List *Level = Given.Value.list(); Level;) {
    Sizes.push_back(std::ssize(Level->Items));
    Level = Level->Items.empty() ? nullptr : Level->Items.front().list();
  }
  checkShape(Sizes, Given.Where);
  std::vector<Argument> Leaves;
  flatten(Given, Sizes, Leaves);
  E.spend(std::ssize(Leaves), Given.Where);

  nn::Builder &B = E.builder();
  Type Common = findCommonType(B, Leaves);
  Element = Element ? Element : Common;
  if (llvm::any_of(Leaves,
                   [](const Argument &Leaf) { return Leaf.Value.is<Value>(); }))
    return stackLeaves(E, Leaves, Sizes, Element);
  auto Elements = DenseElementsAttr::get(
      RankedTensorType::get(Sizes, Element),
      llvm::map_to_vector(Leaves, [&](const Argument &Leaf) {
        return toAttribute(B, Leaf, Element);
      }));
  return Elements.isSplat() ? B.make<ConstantOp>(Elements)
                            : B.make<DataOp>(Elements);
}

Value toTensor(Environment &E, const Argument &Given, Type Element) {
  Value Tensor = Given.Value.tensor();
  if (!Tensor)
    return makeTensor(E, Given, Element);
  return Element && Element != elementOf(Tensor)
             ? E.builder().convert(Tensor, Element)
             : Tensor;
}

Value toFloats(Environment &E, const Argument &Given) {
  return promote(E, Given, AtLeast::Float).front();
}

Value toBooleans(Environment &E, const Argument &Given) {
  if (Given.Value.is<bool>() || Given.Value.tensor() || Given.Value.list())
    if (Value Tensor = toTensor(E, Given); elementOf(Tensor).isInteger(1))
      return Tensor;
  Given.failExpected("booleans, such as a comparison gives");
}

Value toIndices(Environment &E, const Argument &Given) {
  Value Tensor = toTensor(E, Given);
  if (!elementOf(Tensor).isInteger() || elementOf(Tensor).isInteger(1))
    Given.failExpected("integers");
  return elementOf(Tensor).isInteger(8)
             ? E.builder().convert(Tensor, E.builder().getI32Type())
             : Tensor;
}

Value toOrdered(nn::Builder &B, Value Input) {
  return elementOf(Input).isInteger(1)
             ? B.convert(Input, B.getIntegerType(8, /*isSigned=*/false))
             : Input;
}

Value requireAxis(Value Tensor, const Argument &Given) {
  if (rankOf(Tensor) == 0)
    Given.failExpected("a tensor with at least one axis");
  return Tensor;
}

SmallVector<Value> promote(Environment &E, ArrayRef<Argument> Operands,
                           AtLeast Kind) {
  SmallVector<Argument, 2> Flat(Operands);
  for (Argument &Operand : Flat)
    if (Operand.Value.list())
      Operand.Value = toTensor(E, Operand);
  Type Common = findCommonType(E.builder(), Flat);
  if (Kind == AtLeast::Float && Common.isInteger())
    Common = E.builder().getF32Type();
  if (Kind == AtLeast::Integer && Common.isInteger(1))
    Common = E.builder().getI64Type();
  SmallVector<Value> Tensors;
  for (const Argument &Operand : Flat) {
    E.spend(1, Operand.Where);
    Tensors.push_back(toTensor(E, Operand, Common));
  }
  return Tensors;
}

void failMismatch(Span Where, std::string Message, const Argument &First,
                  const Argument &Second) {
  std::vector<Remark> Labels;
  for (const Argument *Side : {&First, &Second})
    if (!Side->Where.File->isLibrary())
      Labels.push_back({Side->Where, "this is " + describe(Side->Value)});
  failWithNotes({Where, std::move(Message)}, std::move(Labels));
}

Shape checkBroadcast(ArrayRef<Argument> Operands, ValueRange Tensors,
                     Span Where) {
  Shape Sizes;
  for (auto [Later, Tensor] : llvm::enumerate(Tensors)) {
    for (size_t Earlier = 0; Earlier < Later; ++Earlier)
      if (!broadcastShapes(shapeOf(Tensors[Earlier]), shapeOf(Tensor)))
        failMismatch(Where,
                     llvm::formatv("the shapes {0} and {1} do not broadcast",
                                   printShape(Tensors[Earlier]),
                                   printShape(Tensor)),
                     Operands[Earlier], Operands[Later]);
    Sizes = broadcastShapes(Sizes, shapeOf(Tensor)).value_or(Sizes);
  }
  checkShape(Sizes, Where);
  return Sizes;
}

Value moveAxis(nn::Builder &B, Value V, int64_t From, int64_t To) {
  Shape Axes = llvm::to_vector<4>(llvm::seq(rankOf(V)));
  Axes.erase(Axes.begin() + From);
  Axes.insert(Axes.begin() + To, From);
  return B.transpose(V, Axes);
}

} // namespace ingot::frontend
