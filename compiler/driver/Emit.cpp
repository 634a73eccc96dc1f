#include "compiler/driver/Emit.h"

#include "compiler/codegen/cpu/Object.h"
#include "compiler/codegen/cuda/Ptx.h"
#include "compiler/driver/Commands.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/driver/Program.h"
#include "compiler/probe/Prober.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

using namespace llvm;
using mlir::ModuleOp;

namespace ingot {

static abi::Program buildCpuProgram(ModuleOp Module,
                                    const CompileOptions &Options) {
  cpu::Processor Target = chooseProcessor(Options);
  abi::Program Program = buildProgram(Module);
  Program.set_origin(Options.Origin);
  Program.mutable_cpu()->mutable_features()->Add(Target.Features.begin(),
                                                 Target.Features.end());
  return Program;
}

static std::vector<std::string> listKernels(const abi::Program &Program) {
  std::vector<std::string> Kernels;
  for (const abi::Kernel &Kernel : Program.kernels())
    Kernels.push_back(Kernel.name());
  return Kernels;
}

static Expected<std::string>
emitForCpu(ModuleOp Module, const CompileOptions &Options, Format Output) {
  abi::Program Program = buildCpuProgram(Module, Options);
  return cpu::emitMachineCode(Module, chooseProcessor(Options),
                              listKernels(Program), Program.SerializeAsString(),
                              Output);
}

static Expected<std::string>
emitForCuda(ModuleOp Module, const CompileOptions &Options, Format Output) {
  Expected<cuda::Toolkit> Tools = cuda::Toolkit::find();
  if (!Tools)
    return Tools.takeError();
  unsigned PtxChip = cuda::choosePtxChip(Options.Chips);
  Expected<std::string> Ptx = cuda::emitPtx(Module, *Tools, PtxChip);
  if (!Ptx || Output == Format::Assembly)
    return Ptx;

  abi::Program Program = buildProgram(Module);
  Program.set_origin(Options.Origin);
  abi::CudaTarget &Target = *Program.mutable_cuda();
  Target.set_ptx(*Ptx);
  Target.set_ptx_chip(PtxChip);
  Expected<std::vector<std::string>> Cubins =
      Tools->assemble(*Ptx, Options.Chips);
  if (!Cubins)
    return Cubins.takeError();
  for (auto [Chip, Code] : zip_equal(Options.Chips, *Cubins)) {
    abi::Cubin &Cubin = *Target.add_cubins();
    Cubin.set_chip(Chip);
    Cubin.set_code(std::move(Code));
  }
  // The host's object holds the program, and no code.
  mlir::OwningOpRef<ModuleOp> Empty = ModuleOp::create(Module.getLoc());
  return cpu::emitMachineCode(*Empty, chooseProcessor(Options), {},
                              Program.SerializeAsString(), Output);
}

/// A dumped stage may be at an earlier one than it is said to be.
static bool isLowered(ModuleOp Module) {
  return all_of(*Module.getBody(), [](mlir::Operation &Op) {
    return is_contained<StringRef>({"exec", "llvm"},
                                   Op.getName().getDialectNamespace());
  });
}

static Expected<std::string>
emit(ModuleOp Module, const CompileOptions &Options, Format Output) {
  if (!isLowered(Module))
    return makePipelineError(Options);
  return (Options.Chips.empty() ? emitForCpu : emitForCuda)(Module, Options,
                                                            Output);
}

Expected<std::string> emitObject(ModuleOp Module,
                                 const CompileOptions &Options) {
  return emit(Module, Options, Format::Object);
}

Expected<std::vector<std::string>> emitObjects(ModuleOp Module,
                                               const CompileOptions &Options) {
  if (Options.Chips.empty() && isLowered(Module)) {
    abi::Program Program = buildCpuProgram(Module, Options);
    return cpu::emitObjects(Module, chooseProcessor(Options),
                            listKernels(Program), Program.SerializeAsString());
  }
  Expected<std::string> Only = emitObject(Module, Options);
  if (!Only)
    return Only.takeError();
  return std::vector{std::move(*Only)};
}

/// Left to itself, Protobuf writes a map in an order that varies between runs.
static std::string serializeInOrder(const abi::Probes &Table) {
  std::string Bytes;
  {
    google::protobuf::io::StringOutputStream Sink(&Bytes);
    google::protobuf::io::CodedOutputStream Stream(&Sink);
    Stream.SetSerializationDeterministic(true);
    Table.SerializeToCodedStream(&Stream);
  }
  return Bytes;
}

Expected<std::string> emitProbes(Prober &Watcher,
                                 const CompileOptions &Options) {
  CompileOptions OnHost{.Cpu = Options.Cpu, .From = "split-reductions"};
  ModuleOp Module = Watcher.probeModule();
  if (failed(runPipeline(Module, buildPipeline(OnHost), OnHost.Verify)))
    return makeInternalError();
  abi::Probes Table = Watcher.finish(buildCpuProgram(Module, OnHost));
  return cpu::emitMachineCode(
      Module, chooseProcessor(OnHost), listKernels(Table.program()),
      serializeInOrder(Table), Format::Object, abi::ProbesSymbol);
}

Expected<std::string> emitAssembly(ModuleOp Module,
                                   const CompileOptions &Options) {
  return emit(Module, Options, Format::Assembly);
}

} // namespace ingot
