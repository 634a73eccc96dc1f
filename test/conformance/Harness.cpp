#include "test/conformance/Harness.h"

#include "runtime/engine/core/Executor.h"
#include "runtime/engine/core/Program.h"
#include "test/conformance/LoadedProgram.h"
#include "test/conformance/Recorder.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/Format.h"

#include <cstdlib>
#include <stdexcept>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::conformance {

using reference::Globals;
using reference::Tensor;

static OwningOpRef<ModuleOp> cloneVerified(const Graph &G) {
  if (failed(verify(G.module())))
    throw std::logic_error("the test built an invalid module");
  return G.module().clone();
}

static EntryOp entryOf(ModuleOp Module) {
  return *Module.getOps<EntryOp>().begin();
}

Globals interpret(const Graph &G, const Globals &Before) {
  OwningOpRef<ModuleOp> Module = cloneVerified(G);
  if (!entryOf(*Module).getOps<GradOp>().empty()) {
    auto Passes = PassManager::on<ModuleOp>(Module->getContext());
    if (failed(parsePassPipeline("ingot-autodiff", Passes)) ||
        failed(Passes.run(*Module)))
      throw std::runtime_error("autodiff failed");
  }
  return reference::run(entryOf(*Module), Before);
}

abi::Role roleOf(GlobalOp Global) {
  return Global.getRole() == Role::State ? abi::ROLE_STATE
                                         : abi::ROLE_PARAMETER;
}

std::optional<int64_t> findMismatch(const Tensor &Got, const Tensor &Want,
                                    const Tolerance &Allowed) {
  if (!Want.isFloat()) {
    for (int64_t I : llvm::seq(Want.size()))
      if (Got[I].Integer != Want[I].Integer)
        return I;
    return std::nullopt;
  }
  auto RealsOf = [](const Tensor &Values) {
    return llvm::map_to_vector(Values,
                               [](reference::Scalar X) { return X.Real; });
  };
  using enum runtime::DataType;
  Type Element = Want.element();
  return findMismatch(Element.isF32()   ? F32
                      : Element.isF16() ? F16
                                        : BF16,
                      RealsOf(Got), RealsOf(Want), Allowed);
}

static Globals runOn(const Graph &G, runtime::Executor &Exec) {
  // The compiler may drop a global that nothing uses.
  auto Find = [&](GlobalOp Global) {
    return Exec.find(roleOf(Global), Global.getSymName());
  };
  Globals Values = G.initialValues();
  for (auto Global : G.module().getOps<GlobalOp>())
    if (const abi::Tensor *Stored = Find(Global))
      Exec.write(*Stored, Values.at(Global.getSymName().str()).encode());
  Exec.poisonTemporaries();
  Exec.run(Exec.program().train());
  for (auto Global : G.module().getOps<GlobalOp>()) {
    if (const abi::Tensor *Stored = Find(Global)) {
      std::vector<std::byte> Bytes(Stored->slice().bytes());
      Exec.read(*Stored, Bytes);
      Values[Global.getSymName().str()] =
          Tensor::decode(Global.getType(), Bytes);
    }
  }
  return Values;
}

static void printElement(raw_ostream &OS, const Tensor &Values, int64_t At) {
  if (Values.isFloat())
    OS << llvm::format("%.9g", Values[At].Real);
  else
    OS << Values[At].Integer;
}

/// The write of \p Symbol and all that it depends on, in order.
static SmallVector<Operation *> sliceFor(const Graph &G, StringRef Symbol) {
  llvm::SetVector<Operation *> Needed;
  for (WriteOp Write : entryOf(G.module()).getOps<WriteOp>())
    if (Write.getGlobal() == Symbol)
      Needed.insert(Write);
  for (size_t I = 0; I < Needed.size(); ++I)
    for (Value Operand : Needed[I]->getOperands())
      Needed.insert(Operand.getDefiningOp());
  SmallVector<Operation *> Ops = Needed.takeVector();
  llvm::sort(Ops,
             [](Operation *A, Operation *B) { return A->isBeforeInBlock(B); });
  return Ops;
}

static void reportMismatch(const Graph &G, const std::string &Symbol,
                           const Tensor &Got, const Tensor &Want, int64_t At) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  OS << "element " << At << " of @" << Symbol << " is ";
  printElement(OS, Got, At);
  OS << ", not ";
  printElement(OS, Want, At);
  AsmState Names(G.module(), OpPrintingFlags().elideLargeElementsAttrs());
  for (Operation *Op : sliceFor(G, Symbol)) {
    Op->print(OS << "\n  ", Names);
    if (auto Read = dyn_cast<ReadOp>(Op); Read && shapeOf(Read) == Got.shape())
      printElement(OS << " // there: ",
                   G.initialValues().at(Read.getGlobal().str()), At);
  }
  ADD_FAILURE() << Text;
}

static void expectIdentical(const Graph &G, const Globals &Got,
                            const Globals &Want) {
  SCOPED_TRACE("two devices that share out the work differently");
  for (const auto &[Symbol, Values] : Want)
    if (auto At = findMismatch(Got.at(Symbol), Values, Bitwise))
      reportMismatch(G, Symbol, Got.at(Symbol), Values, *At);
}

static Globals execute(const Graph &G, const abi::Image &Image) {
  abi::Program Program = runtime::parseProgram(Image);
  std::optional<Globals> First;
  for (std::unique_ptr<runtime::Device> &Device : makeDevices(Program, Image)) {
    runtime::Executor Exec(Program, std::move(Device));
    Globals After = runOn(G, Exec);
    if (First)
      expectIdentical(G, After, *First);
    else
      First = std::move(After);
  }
  return First.value();
}

void expectClose(const Graph &G, const Globals &Got, const Globals &Want) {
  for (const auto &[Symbol, Values] : Want)
    if (auto At = findMismatch(Got.at(Symbol), Values, G.toleranceOf(Symbol)))
      reportMismatch(G, Symbol, Got.at(Symbol), Values, *At);
}

static std::string describe(const CompileOptions &Options) {
  std::string Text = Options.enables("fuse") ? "fused, " : "unfused, ";
  llvm::raw_string_ostream Out(Text);
  Options.For->printIdentity(Out);
  return Text;
}

Globals expectResults(const Graph &G, const CompileOptions &Options,
                      const Globals &Want) {
  SCOPED_TRACE(describe(Options));
  LoadedProgram Loaded(*cloneVerified(G), Options);
  if (const char *Folder = std::getenv("INGOT_TEST_RECORD")) {
    record(Folder, G, Loaded.image(), Want);
    [] { GTEST_SKIP() << "recorded, not run"; }();
    return Want;
  }
  Globals Got = execute(G, Loaded.image());
  expectClose(G, Got, Want);
  return Got;
}

void expectConforms(const Graph &G, ArrayRef<CompileOptions> Variants) {
  Globals Want = interpret(G, G.initialValues());
  for (const CompileOptions &Options : Variants)
    expectResults(G, Options, Want);
}

} // namespace ingot::conformance
