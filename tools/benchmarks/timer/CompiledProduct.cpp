/// \file
/// A product as Ingot compiles and runs it.

#include "compiler/targets/registry/Registry.h"
#include "dialects/nn/Builder.h"
#include "runtime/engine/core/Executor.h"
#include "runtime/engine/core/Program.h"
#include "runtime/engine/cpu/CpuDevice.h"
#include "test/conformance/LoadedProgram.h"
#include "tools/benchmarks/timer/Product.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::benchmarks {

static OwningOpRef<ModuleOp> buildModule(MLIRContext &Context,
                                         const Dimensions &D) {
  Context.loadDialect<NNDialect>();
  nn::Builder B(UnknownLoc::get(&Context), &Context);
  OwningOpRef<ModuleOp> Module = ModuleOp::create(B.getLoc());
  B.setInsertionPointToEnd(Module->getBody());
  auto Entry = EntryOp::create(B, EntryKind::Train, 0);
  B.createBlock(&Entry.getGraph());

  auto Declare = [&](StringRef Name, Role Kind, int64_t Rows, int64_t Columns) {
    Shape Sizes{Rows, Columns};
    if (D.Batches > 1)
      Sizes.insert(Sizes.begin(), D.Batches);
    Type Stored = RankedTensorType::get(Sizes, B.getF32Type());
    OpBuilder::InsertionGuard Restore(B);
    B.setInsertionPoint(Entry);
    GlobalOp::create(B, Name, Kind, Stored);
    return Stored;
  };
  auto Read = [&](StringRef Name, int64_t Rows, int64_t Columns,
                  bool Transposed) {
    if (Transposed)
      std::swap(Rows, Columns);
    Expr Stored =
        B.make<ReadOp>(Declare(Name, Role::Parameter, Rows, Columns), Name);
    return Transposed ? B.transpose(Stored) : Stored;
  };
  Value Lhs = Read("lhs", D.M, D.K, D.TransposedLhs);
  Value Rhs = Read("rhs", D.K, D.N, D.TransposedRhs);
  Declare("result", Role::State, D.M, D.N);
  WriteOp::create(B, "result", B.matmul(Lhs, Rhs), Value());
  return Module;
}

namespace {

class CompiledProduct final : public Product {
public:
  CompiledProduct(MLIRContext &Context, const Dimensions &D,
                  const std::string &Cpu, unsigned Threads)
      : ResultSize(D.resultSize()),
        Loaded(*buildModule(Context, D),
               {llvm::cantFail(parseTarget("cpu", Cpu))}),
        Program(runtime::parseProgram(Loaded.image())),
        Exec(Program,
             runtime::makeCpuDevice(Program, Loaded.image().Kernels, Threads)) {
    setOperand("lhs", D.lhsSize(), 0);
    setOperand("rhs", D.rhsSize(), 1);
  }

  void run() override { Exec.run(Program.train()); }

  uint64_t checksum() override {
    std::vector<float> Values(ResultSize);
    Exec.read(Exec.tensor(abi::ROLE_STATE, "result"),
              std::as_writable_bytes(std::span(Values)));
    return computeChecksum(Values);
  }

private:
  void setOperand(std::string_view Name, int64_t Size, uint32_t Seed) {
    std::vector<float> Values(Size);
    fill(Values, Seed);
    Exec.write(Exec.tensor(abi::ROLE_PARAMETER, Name),
               std::as_bytes(std::span(Values)));
  }

  int64_t ResultSize;
  conformance::LoadedProgram Loaded;
  abi::Program Program;
  runtime::Executor Exec;
};

} // namespace

Contestant makeIngot(MLIRContext &Context, const std::string &Cpu,
                     unsigned Threads) {
  return {"Ingot", [&Context, Cpu, Threads](const Dimensions &D) {
            return std::make_unique<CompiledProduct>(Context, D, Cpu, Threads);
          }};
}

} // namespace ingot::benchmarks
