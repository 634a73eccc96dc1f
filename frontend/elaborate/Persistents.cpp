/// \file
/// `param`, `state` and `<-`.

#include "frontend/builtins/Conversion.h"
#include "frontend/elaborate/Elaborator.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

/// \p Given in the type and shape of \p Tensor.
static Value fit(Elaborator &E, const Argument &Given,
                 const Persistent &Tensor) {
  Type Element = Tensor.Type.getElementType();
  Value Fitted = toTensor(E, Given);
  if ((Element.isInteger() && !nn::elementOf(Fitted).isInteger()) ||
      !nn::broadcastsTo(nn::shapeOf(Fitted), Tensor.Type.getShape()))
    fail(Given.Where, "'{0}' is {1}, but this is {2}", Tensor.Path,
         printType(Tensor.Type), print(Fitted));
  return E.builder().broadcast(toTensor(E, Given, Element),
                               Tensor.Type.getShape());
}

Value Elaborator::initialize(const Persistent &Tensor,
                             const ast::Expr &Initializer) {
  Initialization State{&Tensor};
  llvm::SaveAndRestore InInitializer(Initializing, &State);
  llvm::SaveAndRestore<CallTrace *> Untraced(Trace, nullptr);
  return fit(*this, evaluate(Initializer), Tensor);
}

Slot &Elaborator::findOrAddSlot(const Persistent &Declared,
                                const ast::Declare &Node) {
  Persistent *&Tensor = Shared.Known.BySymbol[Declared.symbol()];
  if (!Tensor && !Training)
    fail(Node.Name,
         "'{0}' is declared only when 'training' is false, so it is never "
         "learned",
         Declared.Path);
  if (!Tensor)
    Tensor = &Shared.Known.Tensors.emplace_back(Declared);

  auto Earlier = SlotOf.find(Tensor);
  auto FailWith = [&](std::string Message) {
    failWithNotes({Node.Name, std::move(Message)},
                  {{Tensor->Where, "it is first declared here"}});
  };
  if (Earlier != SlotOf.end() && !Paths.reuses())
    FailWith(llvm::formatv("two tensors have the path '{0}'; give each call "
                           "its own name, or share them with 'reuse = true'",
                           Declared.Path));
  if (Tensor->Type != Declared.Type)
    FailWith(llvm::formatv("'{0}' is {1} here, but was {2}", Declared.Path,
                           printType(Declared.Type), printType(Tensor->Type)));
  if ((Tensor->Role == nn::Role::State) != (Declared.Role == nn::Role::State))
    FailWith(llvm::formatv("'{0}' cannot be both a parameter and state",
                           Declared.Path));
  if (Earlier != SlotOf.end())
    return *Earlier->second;

  Value Initial = Training ? initialize(*Tensor, *Node.Initializer) : Value();
  Value Old = read(Tensor->Role, Tensor->Path, Tensor->Type.getElementType(),
                   Tensor->Type.getShape());
  Slot &New = Found.Slots.emplace_back(Slot{Tensor, Old, Old, Initial});
  SlotOf[Tensor] = &New;
  New.From = traceSource(Old, "tensor " + Tensor->Path).From;
  if (Trace && Tensor->IsHeld)
    Trace->addEffect(Trace->add("hold " + Tensor->Path, {}, Paths.qualify()));
  return New;
}

void Elaborator::run(const ast::Declare &Node, Span Where) {
  if (Node.IsState)
    requirePurpose({Purpose::Model, Purpose::Optimizer}, "'state'", Where);
  else
    requirePurpose({Purpose::Model}, "'param'", Where);
  if (Initializing)
    fail(Where, "an initializer cannot declare a tensor");

  Type Element = B.getF32Type();
  if (Node.Type.Element)
    Element = getElementType(Shared.Context, Node.Type.Element->text());
  if (!Node.IsState && !Element.isF32())
    fail(Node.Type.Element.value_or(Where), "a parameter is always f32");
  auto Type =
      RankedTensorType::get(evaluate(*Node.Type.Shape).asShape(), Element);

  auto Blamed = blame(Node.Name);
  Paths.nameAll(Node.Name);
  std::string Path = Paths.qualify(Node.Name.text());
  checkPath(Path, Node.Name);
  if (Path == "__metadata__")
    fail(Node.Name, "safetensors files reserve the name '{0}'", Path);
  nn::Role Role = nn::Role::Parameter;
  if (Node.IsState)
    Role = Goal == Purpose::Optimizer ? nn::Role::Optimizer : nn::Role::State;

  bool IsHeld = Role == nn::Role::State && Shared.Freezes(Path);
  Slot &Declared = findOrAddSlot(
      {Path, Role, Type, UserWhere, currentLocation(), IsHeld}, Node);
  ++Declarations;
  // The model block is no layer, and may hold state beside dropout of its own.
  Current->HoldsState |= IsHeld && Current->Callee;
  Object Old = Declared.Old;
  Old.From = Declared.From;
  Current->Locals[Node.Name.text()] = {Old, Node.IsState ? &Declared : nullptr};
}

void Elaborator::run(const ast::Update &Node, Span Where) {
  StringRef Name = Node.Target.text();
  auto Local = Current->Locals.find(Name);
  if (Local == Current->Locals.end() || !Local->second.State) {
    SmallVector<StringRef> States;
    for (const auto &[Known, Bound] : Current->Locals)
      if (Bound.State)
        States.push_back(Known);
    fail(Node.Target,
         "'<-' updates a 'state' declared in the same function, and '{0}' is "
         "not one{1}",
         Name, suggest(Name, States));
  }
  Slot &State = *Local->second.State;
  Argument Written = evaluate(*Node.Value);
  Value Next = fit(*this, Written, *State.Tensor);
  if (State.Tensor->IsHeld)
    return;
  refuseInLoop("a write to 'state'", Where);
  ++Updates;
  if (traces(Where)) {
    State.From = Trace->add("write " + State.Tensor->Path,
                            {{"x", Written.Value}}, Paths.qualify());
    Trace->addEffect(State.From);
  }
  // As with PyTorch's buffers, no gradient flows through state.
  State.Current = Goal == Purpose::Model ? B.make<nn::DetachOp>(Next) : Next;
}

} // namespace ingot::frontend
