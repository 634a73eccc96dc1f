#include "compiler/inspect/ir/Focus.h"

#include "compiler/analysis/Launches.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/inspect/ir/Listing.h"
#include "runtime/abi/Globs.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot {

static auto identify(Location Loc, Phase When) {
  return std::tuple(layerOf(Loc), Attribute(placeOf(Loc)),
                    static_cast<unsigned>(When));
}

static bool runs(Operation *Op, StringRef Kernel) {
  return findKernelName(Op) == Kernel ||
         Op->getAttr("substitute") ==
             FlatSymbolRefAttr::get(Op->getContext(), Kernel);
}

llvm::Error Focus::findKernel(ModuleOp Module, const CompileOptions &Options) {
  OwningOpRef<ModuleOp> Copy = Module.clone();
  bool IsFound = false;
  llvm::SetVector<StringRef> Others;
  auto Look = [&] {
    for (Operation *Op : listUnits(*Copy)) {
      if (StringRef Name = findKernelName(Op); !Name.empty())
        Others.insert(Name);
      if (!runs(Op, Flags.Kernel))
        continue;
      IsFound = true;
      Calls.insert_range(findOps(Op->getLoc()));
      for (Location Part : locateParts(Op))
        if (placeOf(Part))
          Ops.insert(identify(Part, phaseOf(Part)));
    }
  };
  Look();
  for (PipelineStage &Stage : buildPipeline(Options)) {
    if (IsFound)
      break;
    Pipeline One;
    One.push_back(std::move(Stage));
    if (failed(runPipeline(*Copy, std::move(One),
                           /*Verify=*/!Options.From.empty())))
      return makePipelineError(Options);
    Look();
  }
  if (IsFound)
    return llvm::Error::success();
  constexpr size_t Examples = 3;
  return llvm::createStringError(
      "this program has no kernel '" + Flags.Kernel +
      "'; a profile or `explain --remarks` with the same flags gives their "
      "names, such as " +
      llvm::join(Others.getArrayRef().take_back(Examples), ", "));
}

llvm::Expected<Focus> Focus::find(const FocusFlags &Flags, ModuleOp Module,
                                  const CompileOptions &Options) {
  Focus Part;
  Part.Flags = Flags;
  if (!Flags.Line.empty()) {
    StringRef Text = Flags.Line;
    size_t Colon = Text.rfind(':');
    if (Text.substr(Colon + 1).getAsInteger(10, Part.Line) || Part.Line == 0)
      return llvm::createStringError("--line takes N or FILE:N, and not '" +
                                     Text + "'");
    if (Colon != StringRef::npos)
      Part.File = Text.take_front(Colon);
    else if (FileLineColLoc Own = placeOf(Module.getLoc()))
      Part.File = Own.getFilename().str();
  }
  if (!Flags.Kernel.empty()) {
    if (llvm::Error Unknown = Part.findKernel(Module, Options))
      return Unknown;
    return Part;
  }
  if (!Part.select(Module).empty())
    return Part;
  if (Flags.Line.empty())
    return llvm::createStringError(
        "no layer matches '" + Flags.Layer + "'; `ingot explain` lists them" +
        (Options.From.empty() ? ""
                              : ", if the stage was dumped with --locations"));
  return llvm::createStringError(
      "no op" + (Flags.Layer.empty() ? "" : " of '" + Flags.Layer + "'") +
      " comes from line " + Flags.Line +
      "; a call of your own function leaves its ops to that function's lines, "
      "and --layer shows them");
}

static bool matchesLayer(const std::string &Glob, StringRef Path) {
  for (; !Path.empty(); Path = Path.contains('.') ? Path.rsplit('.').first : "")
    if (abi::matches(Glob, Path.str()))
      return !abi::excludes(Glob);
  return abi::excludes(Glob);
}

bool Focus::isNamed(Location Loc) const {
  if (Line != 0) {
    FileLineColLoc Place = placeOf(Loc);
    if (!Place || Place.getLine() != Line)
      return false;
    if (StringRef Own = Place.getFilename();
        Own != File && !Own.ends_with("/" + File))
      return false;
  }
  return Flags.Layer.empty() || matchesLayer(Flags.Layer, layerOf(Loc));
}

bool Focus::becomesKernel(Operation *Op) const {
  if (auto Fusion = dyn_cast<nn::FusionOp>(Op))
    return Calls.contains(listLocations(*Fusion.getBody()));
  if (!findKernelName(Op).empty())
    return llvm::any_of(findOps(Op->getLoc()),
                        [&](ArrayAttr Own) { return Calls.contains(Own); });
  // Until it is differentiated, an op stands for both of its passes.
  if (isa<nn::GradOp>(Op->getParentOp()))
    return Ops.contains(identify(Op->getLoc(), Phase::Forward)) ||
           Ops.contains(identify(Op->getLoc(), Phase::Backward));
  return Op->getNumResults() != 0 &&
         Ops.contains(identify(Op->getLoc(), phaseOf(Op->getLoc())));
}

std::vector<Operation *> Focus::select(ModuleOp Module) const {
  std::vector<Operation *> Units = listUnits(Module);
  if (!Flags.Kernel.empty()) {
    auto Runs = [&](Operation *Op) { return runs(Op, Flags.Kernel); };
    bool HasName = llvm::any_of(Units, Runs);
    std::erase_if(Units, [&](Operation *Op) {
      return !(HasName ? Runs(Op) : becomesKernel(Op));
    });
  }
  std::erase_if(Units, [&](Operation *Op) {
    return llvm::none_of(locateParts(Op),
                         [&](Location Part) { return isNamed(Part); });
  });
  return Units;
}

} // namespace ingot
