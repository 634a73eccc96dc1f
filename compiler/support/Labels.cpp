#include "compiler/support/Labels.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <array>

using namespace mlir;

namespace ingot {

static constexpr std::array<StringLiteral, 3> PhaseNames = {"update", "forward",
                                                            "backward"};

StringRef nameOf(Phase When) { return PhaseNames[static_cast<size_t>(When)]; }

Location inPhase(Location Loc, Phase When) {
  if (auto Layer = dyn_cast<NameLoc>(Loc))
    return NameLoc::get(Layer.getName(), inPhase(Layer.getChildLoc(), When));
  MLIRContext *Context = Loc.getContext();
  return FusedLoc::get(Context, Loc, StringAttr::get(Context, nameOf(When)));
}

Phase phaseOf(Location Loc) {
  Phase Found = Phase::Update;
  Loc->walk([&](Location Part) {
    auto Marked = dyn_cast<FusedLocWith<StringAttr>>(Part);
    const auto *Name = Marked ? llvm::find(PhaseNames, Marked.getMetadata())
                              : PhaseNames.end();
    if (Name == PhaseNames.end())
      return WalkResult::advance();
    Found = static_cast<Phase>(Name - PhaseNames.begin());
    return WalkResult::interrupt();
  });
  return Found;
}

Location withOrigins(Location Kernel, ArrayRef<Location> Origins) {
  MLIRContext *Context = Kernel.getContext();
  auto List = llvm::to_vector_of<Attribute>(Origins);
  return FusedLoc::get(Context, Kernel, ArrayAttr::get(Context, List));
}

Location originOf(Location Kernel, unsigned Result) {
  auto Marked = Kernel->findInstanceOf<FusedLocWith<ArrayAttr>>();
  if (!Marked)
    return Kernel;
  return cast<LocationAttr>(Marked.getMetadata()[Result]);
}

bool liesIn(StringRef Path, StringRef Outer) {
  return Outer.empty() ||
         (Path.consume_front(Outer) && (Path.empty() || Path.front() == '.'));
}

StringRef commonLayerOf(Location Loc) {
  if (auto Layer = dyn_cast<NameLoc>(Loc))
    return Layer.getName();
  auto Fused = dyn_cast<FusedLoc>(Loc);
  if (!Fused || Fused.getLocations().empty())
    return "";
  StringRef Common = commonLayerOf(Fused.getLocations().front());
  for (Location Part : Fused.getLocations().drop_front())
    while (!liesIn(commonLayerOf(Part), Common))
      Common = Common.contains('.') ? Common.rsplit('.').first : "";
  return Common;
}

} // namespace ingot
