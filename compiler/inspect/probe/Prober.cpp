#include "compiler/inspect/probe/Prober.h"

#include "compiler/analysis/Launches.h"
#include "compiler/support/Encoding.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Builder.h"
#include "mlir/IR/IRMapping.h"
#include "runtime/abi/Kernel.h"
#include "llvm/Support/SourceMgr.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

static auto getStep(ModuleOp Module) {
  return llvm::make_filter_range(Module.getOps<EntryOp>(), [](EntryOp Entry) {
    return Entry.getKind() == EntryKind::Train;
  });
}

/// The ops of a step that are an \p OpT, in order and with those of its loops.
template <typename OpT>
static SmallVector<OpT> listInStep(ModuleOp Module) {
  SmallVector<OpT> Ops;
  for (EntryOp Entry : getStep(Module))
    Entry.walk([&](OpT Op) { Ops.push_back(Op); });
  return Ops;
}

/// The arguments of a kernel's graph, and then its ops' results.
static SmallVector<Value> listValues(Block &Graph) {
  SmallVector<Value> Values(Graph.getArguments());
  for (Operation &Op : Graph)
    llvm::append_range(Values, Op.getResults());
  return Values;
}

static std::string nameGlobal(int Probe, size_t Place) {
  return std::to_string(Probe) + "." + std::to_string(Place);
}

Prober::Prober(ModuleOp Module, bool ProbesAttention)
    : Module(Module), ProbesAttention(ProbesAttention),
      Probes(ModuleOp::create(Module.getLoc())) {}

void Prober::describe(Value V, Location Loc, abi::ProbedValue &Out) {
  Out.set_type(encode(elementOf(V)));
  Out.mutable_shape()->Add(shapeOf(V).begin(), shapeOf(V).end());
  Out.set_location(encode(Loc));
  Out.set_layer(toText(layerOf(Loc)));
  Out.set_phase(nameOf(phaseOf(Loc)).str());
  if (auto Place = Loc->findInstanceOf<FileLineColLoc>())
    Places.try_emplace(Out.location(), Place);
}

void Prober::describe(FusionOp Fusion) {
  Described &Kernel = Kernels.emplace_back();
  Block &Graph = *Fusion.getBody();
  DenseMap<Value, int> Numbers;
  for (Value V : listValues(Graph)) {
    Numbers[V] = Kernel.Entry.values_size();
    abi::ProbedValue &Out = *Kernel.Entry.add_values();
    Operation *Op = V.getDefiningOp();
    if (!Op) {
      Value Outside = Fusion.getInputs()[cast<BlockArgument>(V).getArgNumber()];
      describe(V, Outside.getLoc(), Out);
      continue;
    }
    describe(V, Op->getLoc(), Out);
    Out.set_op(Op->getName().stripDialect().str());
    Out.set_literal(Op->hasTrait<OpTrait::ConstantLike>());
    for (Value Operand : Op->getOperands())
      Out.add_operands(Numbers.at(Operand));
  }
  for (Value Result : Graph.getTerminator()->getOperands())
    Kernel.Results.push_back(Numbers.at(Result));
}

/// What a probe writes for \p V, if anything. A view that is larger than its
/// operands, such as a broadcast, would take memory and tell nothing new.
static Value getTelling(OpBuilder &B, Value V) {
  Operation *Op = V.getDefiningOp();
  if (!isa<FloatType>(elementOf(V)))
    return {};
  if (auto Constant = dyn_cast<ConstantOp>(Op))
    return nn::Builder(Op->getLoc(), B).resize(Constant, 1);
  int64_t Read = 0;
  for (Value Operand : Op->getOperands())
    Read += countOf(Operand);
  auto View = dyn_cast<Inlinable>(Op);
  return View && View.getCost() == 0 && countOf(V) > Read ? Value() : V;
}

int Prober::addProbe(RoutineOp Routine) {
  if (Routine.getSkeleton() == Skeleton::Library ||
      (Routine.getSkeleton() == Skeleton::Attention && !ProbesAttention))
    return -1;
  Location Loc = Routine.getLoc();
  auto Top = OpBuilder::atBlockEnd(Probes->getBody());
  auto Entry = EntryOp::create(Top, Loc, EntryKind::Evaluate, /*Rows=*/0);
  auto B = OpBuilder::atBlockEnd(&Entry.getGraph().emplaceBlock());
  auto Declare = [&](size_t Place, Type Tensor) {
    std::string Symbol =
        GlobalOp::getSymbolFor(Role::Scratch, nameGlobal(ProbeCount, Place));
    GlobalOp::create(Top, Loc, Symbol, Role::Scratch, Tensor);
    return Symbol;
  };
  Block &Graph = *Routine.getBody();
  IRMapping Copies;
  for (BlockArgument Input : Graph.getArguments())
    Copies.map(Input,
               ReadOp::create(B, Loc, Input.getType(),
                              Declare(Input.getArgNumber(), Input.getType())));
  for (Operation &Op : Graph.without_terminator())
    B.clone(Op, Copies);
  for (auto [Place, V] : llvm::enumerate(listValues(Graph))) {
    if (isa<BlockArgument>(V) || llvm::is_contained(Routine.getYielded(), V))
      continue;
    if (Value Telling = getTelling(B, Copies.lookup(V)))
      WriteOp::create(B, Loc, Declare(Place, Telling.getType()), Telling,
                      Value());
  }
  return ProbeCount++;
}

/// Outlining has just put a call in the place of each fusion.
void Prober::assignProbes() {
  SymbolTable Symbols(Module);
  DenseMap<StringRef, int> Shared;
  for (CallOp Call : listInStep<CallOp>(Module)) {
    auto [Probe, IsNew] = Shared.try_emplace(Call.getRoutine());
    if (IsNew)
      Probe->second = addProbe(Symbols.lookup<RoutineOp>(Call.getRoutine()));
    Described &Kernel = Kernels[OfCall.size()];
    Kernel.Entry.set_probe(Probe->second);
    OfCall[Call] = &Kernel;
  }
}

void Prober::noteOrder() {
  Order.clear();
  for (CallOp Call : listInStep<CallOp>(Module))
    Order.push_back(OfCall.at(Call));
}

void Prober::assignSlices() {
  SymbolTable Symbols(Module);
  for (auto List : Module.getOps<exec::CommandsOp>()) {
    if (List.getKind() != EntryKind::Train)
      continue;
    for (exec::LaunchOp Launch : listLaunches(List)) {
      const Described &Kernel = *Order.at(Table.kernels_size());
      abi::ProbedKernel &Out = *Table.add_kernels() = Kernel.Entry;
      auto Store = [&](int Place, Attribute Slice) {
        abi::ProbedValue &Value = *Out.mutable_values(Place);
        encode(cast<exec::SliceAttr>(Slice), *Value.mutable_stored());
        if (Value.stored().arena() == abi::CONSTANT)
          Value.set_literal(true);
      };
      for (auto [Place, Slice] : llvm::enumerate(Launch.getReads()))
        Store(Place, Slice);
      auto Routine = Symbols.lookup<RoutineOp>(Launch.getKernel());
      for (auto [Place, Slice] :
           llvm::zip_equal(Kernel.Results, getResultSlices(Launch, Routine)))
        Store(Place, Slice);
    }
  }
}

void Prober::observe(StringRef Stage) {
  if (Stage == "order-writes")
    for (FusionOp Fusion : listInStep<FusionOp>(Module))
      describe(Fusion);
  if (auto Settings = exec::SettingsOp::of(Module);
      Stage == "keep-subnormals" && Settings && Settings.getSubnormals()) {
    auto B = OpBuilder::atBlockBegin(Probes->getBody());
    exec::SettingsOp::create(B, Settings.getLoc(), TypeRange(), ValueRange())
        .setSubnormals(true);
  }
  if (Stage == "outline")
    assignProbes();
  if (Stage == "plan-memory")
    assignSlices();
  else if (!OfCall.empty() && !getStep(Module).empty())
    noteOrder();
}

void Prober::addLines() {
  llvm::SourceMgr Sources;
  DenseMap<StringAttr, unsigned> Files;
  for (const auto &[Name, Place] : Places) {
    auto [File, IsNew] = Files.try_emplace(Place.getFilename(), 0);
    if (IsNew)
      if (auto Text = llvm::MemoryBuffer::getFile(File->first.strref()))
        File->second = Sources.AddNewSourceBuffer(std::move(*Text), {});
    if (File->second == 0)
      continue;
    SMLoc Start =
        Sources.FindLocForLineAndColumn(File->second, Place.getLine(), 1);
    if (Start.isValid())
      (*Table.mutable_lines())[Name] =
          toText(StringRef(Start.getPointer()).split('\n').first.rtrim());
  }
}

/// The plan lays the probes' globals out one probe after another. Only one runs
/// at a time, so each is moved to the arena's start.
abi::Probes Prober::finish(abi::Program Compiled) {
  std::vector<uint64_t> Starts(ProbeCount, UINT64_MAX);
  std::map<std::string, abi::Slice> Slices;
  Table.mutable_persistent_bytes()->Resize(ProbeCount, 0);
  for (const abi::Tensor &Global : Compiled.tensors()) {
    int Probe = std::stoi(Global.name());
    abi::Slice &Slice = Slices[Global.name()] = Global.slice();
    Starts[Probe] = std::min<uint64_t>(
        Starts[Probe], llvm::alignDown(Slice.offset(), abi::ArenaAlignment));
    Slice.set_offset(Slice.offset() - Starts[Probe]);
    Table.set_persistent_bytes(Probe, Slice.offset() + Slice.bytes());
  }
  for (auto [List, Start] : llvm::zip(*Compiled.mutable_evaluate(), Starts))
    for (abi::Command &Command : *List.mutable_commands())
      for (abi::Slice &Slice : *Command.mutable_launch()->mutable_arguments())
        if (Slice.arena() == abi::PERSISTENT)
          Slice.set_offset(Slice.offset() - Start);
  for (abi::ProbedKernel &Kernel : *Table.mutable_kernels())
    for (auto [Place, Value] : llvm::enumerate(*Kernel.mutable_values()))
      if (auto Found = Slices.find(nameGlobal(Kernel.probe(), Place));
          Found != Slices.end())
        *Value.mutable_probed() = Found->second;

  Compiled.clear_tensors();
  *Table.mutable_program() = std::move(Compiled);
  addLines();
  return std::move(Table);
}

} // namespace ingot
