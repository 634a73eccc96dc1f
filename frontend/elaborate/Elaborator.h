/// \file
/// Runs a model's code at compile time, which leaves a graph behind.

#ifndef INGOT_FRONTEND_ELABORATE_ELABORATOR_H
#define INGOT_FRONTEND_ELABORATE_ELABORATOR_H

#include "frontend/elaborate/Scopes.h"
#include "frontend/syntax/Program.h"
#include "frontend/values/CallTrace.h"
#include "frontend/values/Differentiator.h"
#include "frontend/values/Environment.h"
#include "frontend/values/Findings.h"
#include "frontend/values/Tuning.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ingot::frontend {

struct Subscript;

/// What all elaborations of one model share.
struct Compilation {
  Compilation(mlir::MLIRContext &Context, const Program &Source,
              Reporter &Diagnostics, UsedTexts &Used)
      : Context(Context), Source(Source), Diagnostics(Diagnostics), Used(Used) {
  }

  mlir::MLIRContext &Context;
  const Program &Source;
  Reporter &Diagnostics;
  UsedTexts &Used;
  Registry Known;
  BatchSplit Split;
  std::optional<int64_t> NormGroup;
  /// Whether `freeze` names a path.
  std::function<bool(llvm::StringRef)> Freezes;
  /// Null unless the model calls `grad`.
  Differentiator Derive = nullptr;
  /// The text behind each result of locate().
  mutable llvm::DenseMap<mlir::Location, Span> Spans;

  /// One of the same model that has seen no elaboration, for a batch of
  /// \p Rows that is not split.
  Compilation apart(Reporter &Quiet, int64_t Rows) const;

  mlir::Location locate(Span Where) const;
  Span findSpan(mlir::Location Loc) const;
  /// Blames the line of \p Op, which has no derivative.
  [[noreturn]] void failUndifferentiable(mlir::Operation *Op) const;
};

/// Appends to one block. It is of no further use once it has thrown.
class Elaborator final : public Environment, mlir::OpBuilder::Listener {
public:
  /// The graph will depend only on the program, the mode and \p Rows.
  Elaborator(Compilation &Shared, mlir::Block &Graph, bool Training = true,
             int64_t Rows = 1);

  /// Records all that follows in \p Calls.
  void traceIn(CallTrace &Calls) { Trace = &Calls; }

  /// Runs the `model` block.
  void runModel();
  /// Evaluates an expression that stands outside any function.
  Argument evaluateFor(Purpose NewGoal, const ast::Expr &Expression);
  /// A const's value, an option's default, or the shape of an input's sample.
  Argument evaluateGlobal(const ast::Global &Global);
  /// The type of \p Rows samples of \p Input.
  mlir::RankedTensorType getInputType(const ast::Global &Input, int64_t Rows);
  /// Runs \p Chosen for one parameter, and gives the next weight.
  Object runOptimizer(const Optimizer &Chosen, const Persistent &Parameter,
                      mlir::Value Weight, mlir::Value Gradient,
                      llvm::function_ref<mlir::Value()> UsedRows = nullptr);

  const Findings &findings() const { return Found; }
  /// Each glob after the `for` of a `minimize`.
  llvm::ArrayRef<Argument> globs() const { return Globs; }

  nn::Builder &builder() override { return B; }
  BatchAxis &batchAxis() override { return Batch; }
  Initialization *initialization() override { return Initializing; }
  Registry &registry() override { return Shared.Known; }
  Site site() const override { return Here; }
  void spend(int64_t Work, Span Where) override;
  Object makeReader(Reader New) override {
    return &Readers.emplace_back(std::move(New));
  }
  mlir::Value readControl(llvm::StringRef Name) override;
  mlir::Value requireInRange(llvm::StringRef What, const Argument &Indices,
                             int64_t Limit) override;
  int64_t useNormGroup(Span Where) override;
  void weigh(mlir::Value Losses, mlir::Value Weights, Span Where) override;
  mlir::Value differentiate(mlir::Value Of, const Argument &By,
                            Span Where) override;
  mlir::Value findUsedRows() override {
    return UsedRows ? UsedRows() : mlir::Value();
  }
  mlir::Value findLength(mlir::Value Input) const override {
    return Lengths.lookup(Input);
  }
  Argument call(const Argument &Function,
                llvm::ArrayRef<Argument> Passed) override;
  void beginLoop(int64_t Times, bool Reverse, Span Where) override;
  Object carry(const Object &Initial) override;
  Object take(const Object &Whole) override;
  Object getIndex() override;
  llvm::SmallVector<mlir::Value> endLoop(mlir::ValueRange Next,
                                         mlir::ValueRange Stacked) override;
  mlir::Value countTurns() override;
  void requirePurpose(std::initializer_list<Purpose> Allowed,
                      const llvm::Twine &What, Span Where) const override;

private:
  /// A local name. One declared by `state` reads its slot instead.
  struct Variable {
    Object Value;
    Slot *State = nullptr;
  };
  /// The locals of one call, which live until it returns.
  struct Frame {
    const ast::Function *Callee = nullptr;
    std::map<llvm::StringRef, Variable> Locals;
    std::optional<Argument> Result;
    /// Whether it has declared state that is held.
    bool HoldsState = false;
  };
  /// What calls have done besides giving results.
  struct Effects {
    size_t Declarations, Updates, Draws;
  };
  /// A call's arguments as written, less those among CallKeywords.
  struct Arguments {
    std::vector<Argument> Positional;
    std::vector<std::pair<Span, Argument>> Named;
  };

  /// A loop whose graph is being built, amid the graph around it.
  struct OpenLoop {
    int64_t Times;
    bool Reverse;
    /// The last op, and the numbers of slots and of checks, from before it.
    mlir::Operation *Before;
    size_t Slots, IndexUses;
    /// What stands for each variable, with its operand.
    llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> Carried = {},
                                                           Sliced = {};
    mlir::Value Index = {};
  };

  // Elaborator.cpp
  void notifyOperationInserted(mlir::Operation *Op,
                               mlir::OpBuilder::InsertPoint) override;
  mlir::Location currentLocation() const;
  /// While their results live, \p Where is being evaluated.
  [[nodiscard]] llvm::SaveAndRestore<unsigned> descend(Span Where);
  [[nodiscard]] llvm::SaveAndRestore<Span> blame(Span Where);
  mlir::Value read(nn::Role Role, llvm::StringRef Name, mlir::Type Element,
                   llvm::ArrayRef<int64_t> Sizes = {});

  // Names.cpp
  Object lookUpValue(llvm::StringRef Name, Span Where);
  Object lookUpCallee(llvm::StringRef Name, Span Where);
  std::optional<Object> findValue(llvm::StringRef Name, Span Where);
  std::optional<Object> findFunction(llvm::StringRef Name, Span Where) const;
  const ast::Global *findGlobal(llvm::StringRef Name, Span Where) const;
  Object useGlobal(const ast::Global &Global, Span Where);
  Object useInput(const ast::Global &Input, Span Where);
  mlir::Value clearPadding(mlir::Value Given);
  [[noreturn]] void failUnknown(llvm::StringRef Name, Span Where,
                                bool IsCalled) const;

  // Expressions.cpp
  Argument evaluate(const ast::Expr &Expression);
  static Object evaluate(const ast::Literal &Node, Span Where);
  Object evaluate(const ast::String &Node, Span Where);
  Object evaluate(const ast::Name &Node, Span Where);
  Object evaluate(const ast::List &Node, Span Where);
  Object evaluate(const ast::Record &Node, Span Where);
  Object evaluate(const ast::Unary &Node, Span Where);
  Object evaluate(const ast::Binary &Node, Span Where);
  Object evaluate(const ast::Conditional &Node, Span Where);
  Object evaluate(const ast::Index &Node, Span Where);
  Object evaluate(const ast::Member &Node, Span Where);
  bool decide(const ast::Expr &Condition);

  // Calls.cpp
  Object evaluate(const ast::Call &Node, Span Where);
  void enterScope(llvm::StringRef Callee, const Argument &Name,
                  const Argument &Reuse, Span Where);
  Object callBuiltin(const Builtin &Callee, const Arguments &Given, Span Where);
  Object callFunction(const ast::Function &Callee, const Arguments &Given,
                      Span Where);
  Argument runFunction(const ast::Function &Callee,
                       llvm::ArrayRef<Argument> Values, Span Where);
  static std::vector<std::optional<Argument>>
  match(llvm::StringRef Callee, llvm::ArrayRef<llvm::StringRef> Parameters,
        const Arguments &Given);

  // Derivatives.cpp
  /// \p Result, of a call with \p Values, with \p Rule as its derivative.
  Object attachGradient(const ast::Function &Rule,
                        llvm::ArrayRef<Argument> Values, const Object &Result,
                        Span Where);

  // Loops.cpp
  Object addVariable(mlir::Type Tensor, llvm::StringRef Kind, size_t Number,
                     const Object &Outside);
  /// Refuses \p What, which would outlast a turn, within a loop.
  void refuseInLoop(const llvm::Twine &What, Span Where) const;

  // Tracing.cpp
  /// These give \p Result, marked if the elaboration is traced. A source is
  /// read from outside the graph, and the rest are traced in users' files.
  Object traceSource(const Object &Result, llvm::StringRef Kind,
                     llvm::ArrayRef<CallTrace::Operand> Facts = {});
  Object traceOperator(Object Result, ast::Operator Op,
                       llvm::ArrayRef<Object> Operands, Span Where);
  Object traceIndex(Object Result, const Object &Base,
                    llvm::ArrayRef<Subscript> Subscripts, Span Where);
  /// \p Changed are the arguments that differ from their defaults.
  Object traceCall(Object Result, llvm::StringRef Callee,
                   std::vector<CallTrace::Operand> Changed,
                   const Effects &Before);
  bool traces(Span Where) const { return Trace && !Where.File->isLibrary(); }
  bool isDefault(const Object &Given, const ast::Expr *Default);
  Effects effects() const;

  // Statements.cpp
  void run(const ast::Block &Body);
  void run(const ast::Assign &Node, Span Where);
  void run(const ast::For &Node, Span Where);
  void run(const ast::If &Node, Span Where);
  void run(const ast::Return &Node, Span Where);
  void run(const ast::Output &Node, Span Where);
  void run(const ast::Effect &Node, Span Where);
  void bind(llvm::ArrayRef<Span> Targets, const Argument &Value);

  // Terms.cpp
  void run(const ast::Term &Node, Span Where);
  std::string nameMetric(Span Name) const;
  /// \p Values as a sum of terms, each with the weights that its mean divides
  /// by.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>>
  splitByWeights(mlir::Value Values, Span Where);

  // Persistents.cpp
  void run(const ast::Declare &Node, Span Where);
  void run(const ast::Update &Node, Span Where);
  Slot &findOrAddSlot(const Persistent &Declared, const ast::Declare &Node);
  mlir::Value initialize(const Persistent &Tensor,
                         const ast::Expr &Initializer);

  Compilation &Shared;
  nn::Builder B;
  /// Whether the graph trains, and what `training` is for the code in progress.
  bool Training, InTraining;
  BatchAxis Batch;
  Scopes Paths;
  Findings Found;
  CallTrace *Trace = nullptr;

  // What the code in progress is part of.
  Purpose Goal = Purpose::Constant;
  Frame *Current = nullptr;
  Initialization *Initializing = nullptr;
  Site Here = 0;
  /// The innermost text in progress in the user's own files.
  Span UserWhere;

  /// Empty while the global is being evaluated.
  std::map<const ast::Global *, std::optional<Argument>> Globals;
  std::map<std::string, mlir::Value> Reads;
  std::map<const ast::Global *, mlir::Value> Inputs;
  /// By the input whose length varies, and by the weighted losses.
  llvm::DenseMap<mlir::Value, mlir::Value> Lengths, Weights;
  std::vector<Argument> Globs;
  llvm::function_ref<mlir::Value()> UsedRows;
  /// The gradients in progress.
  std::vector<const ast::Function *> Rules;
  std::vector<OpenLoop> Loops;
  std::map<const Persistent *, Slot *> SlotOf;
  std::deque<Optimizer> Optimizers;
  std::deque<Reader> Readers;

  unsigned Depth = 0;
  int64_t WorkDone = 0, OpsBuilt = 0;
  /// The `param` and `state` lines that have run, and the `<-` lines.
  size_t Declarations = 0, Updates = 0;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_ELABORATE_ELABORATOR_H
