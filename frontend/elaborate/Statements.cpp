/// \file
/// Runs all statements but those about persistent tensors.

#include "frontend/builtins/Conversion.h"
#include "frontend/elaborate/Elaborator.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

void Elaborator::run(const ast::Block &Body) {
  for (const ast::Stmt *Statement : Body) {
    auto Level = descend(Statement->Where);
    auto Blamed = blame(Statement->Where);
    std::visit([&](const auto &Node) { run(Node, Statement->Where); },
               Statement->Node);
    if (Current->Result)
      return;
  }
}

void Elaborator::bind(ArrayRef<Span> Targets, const Argument &Value) {
  ArrayRef<Object> Items = Value.Value;
  if (Targets.size() > 1) {
    if (!Value.Value.list() || Value.asList().size() != Targets.size())
      Value.failExpected(Twine(Targets.size()) + " values, one for each name");
    Items = Value.asList();
    spend(std::ssize(Items), Value.Where);
  }
  for (auto [Target, Item] : llvm::zip_equal(Targets, Items))
    Current->Locals[Target.text()] = {Item};
}

void Elaborator::run(const ast::Assign &Node, Span) {
  SmallVector<std::pair<Span, const Slot *>> Hidden;
  for (Span Target : Node.Targets)
    if (auto Local = Current->Locals.find(Target.text());
        Local != Current->Locals.end() && Local->second.State)
      Hidden.emplace_back(Target, Local->second.State);
  bind(Node.Targets, evaluate(*Node.Value));
  for (auto [Target, State] : Hidden) {
    std::string Text =
        llvm::formatv("'=' binds the name anew and leaves the state as it was; "
                      "'{0} <- ...' updates it",
                      Target.text());
    // It looks like an update, and the state would never get one.
    Value Bound = Current->Locals[Target.text()].Value.tensor();
    if (InTraining && !State->Tensor->IsHeld && State->Current == State->Old &&
        Bound && Bound.getType() == State->Old.getType())
      fail(Target, "{0}, and any other value needs another name", Text);
    Shared.Diagnostics.warn({Target, Text});
  }
}

void Elaborator::run(const ast::For &Node, Span Where) {
  Argument Items = evaluate(*Node.Items);
  for (auto [Iteration, Item] : llvm::enumerate(Items.asList())) {
    spend(1, Where);
    llvm::SaveAndRestore<Site> InIteration(
        Here, llvm::hash_combine(Here, &Node, Iteration));
    bind(Node.Targets, Items.with(Item));
    run(Node.Body);
    if (Current->Result)
      return;
  }
}

void Elaborator::run(const ast::If &Node, Span) {
  run(decide(*Node.Condition) ? Node.Then : Node.Else);
}

void Elaborator::run(const ast::Return &Node, Span Where) {
  if (!Current->Callee)
    fail(Where, "'return' belongs in a function");
  Current->Result = Node.Value ? evaluate(*Node.Value) : Argument({}, Where);
}

void Elaborator::run(const ast::Effect &Node, Span) {
  if (evaluate(*Node.Value).Value.tensor())
    Shared.Diagnostics.warn(
        {Node.Value->Where, "the result of this call is not used"});
}

void Elaborator::run(const ast::Output &Node, Span Where) {
  requirePurpose({Purpose::Model}, "'output'", Where);
  refuseInLoop("'output'", Where);
  Argument Written = evaluate(*Node.Value);
  if (!Written.Value.tensor())
    Written.failExpected("a tensor");
  StringRef CodedAs =
      Node.Input ? Shared.Source.input(*Node.Input).Name.text() : "";
  if (Found.Outputs.size() == limits::Outputs)
    fail(Where, "a model may have at most {0} 'output' lines", limits::Outputs);

  StringRef Stem = CodedAs.empty() ? "output" : CodedAs;
  if (const auto *Bare = std::get_if<ast::Name>(&Node.Value->Node))
    Stem = Bare->Text;
  std::string Name = Paths.qualify(Stem);
  auto IsTaken = [&](const Prediction &Earlier) {
    return Earlier.Name == Name;
  };
  for (int Number = 2; llvm::any_of(Found.Outputs, IsTaken); ++Number)
    Name = Paths.qualify(Stem) + "_" + std::to_string(Number);
  Found.Outputs.push_back({Name, Written.Value.tensor(), CodedAs, Written.Where,
                           currentLocation(), Written.Value.From});
}

} // namespace ingot::frontend
