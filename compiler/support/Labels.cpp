#include "compiler/support/Labels.h"

#include "dialects/nn/Ops.h"

#include <array>

using namespace mlir;

namespace ingot {

static constexpr std::array<StringLiteral, 3> PhaseNames = {"update", "forward",
                                                            "backward"};

/// Visits the \p LocT within \p Loc until \p Visit gives true. Location::walk
/// does the same, but sets up a cache for each call, and these are asked of
/// every op.
template <typename LocT>
static bool visit(Location Loc, const auto &Visit) {
  if (auto Found = dyn_cast<LocT>(Loc); Found && Visit(Found))
    return true;
  if (auto Named = dyn_cast<NameLoc>(Loc))
    return visit<LocT>(Named.getChildLoc(), Visit);
  auto Fused = dyn_cast<FusedLoc>(Loc);
  return Fused && llvm::any_of(Fused.getLocations(), [&](Location Part) {
           return visit<LocT>(Part, Visit);
         });
}

template <typename LocT>
static LocT findFirst(Location Loc) {
  LocT First;
  visit<LocT>(Loc,
              [&](LocT Found) { return static_cast<bool>(First = Found); });
  return First;
}

StringRef layerOf(Location Loc) {
  auto Layer = findFirst<NameLoc>(Loc);
  return Layer ? Layer.getName().strref() : "";
}

FileLineColLoc placeOf(Location Loc) { return findFirst<FileLineColLoc>(Loc); }

StringRef nameOf(Phase When) { return PhaseNames[static_cast<size_t>(When)]; }

Location inPhase(Location Loc, Phase When) {
  if (auto Layer = dyn_cast<NameLoc>(Loc))
    return NameLoc::get(Layer.getName(), inPhase(Layer.getChildLoc(), When));
  MLIRContext *Context = Loc.getContext();
  return FusedLoc::get(Context, Loc, StringAttr::get(Context, nameOf(When)));
}

Phase phaseOf(Location Loc) {
  auto Marked = findFirst<FusedLocWith<StringAttr>>(Loc);
  const auto *Name =
      Marked ? llvm::find(PhaseNames, Marked.getMetadata()) : PhaseNames.end();
  return Name == PhaseNames.end()
             ? Phase::Update
             : static_cast<Phase>(Name - PhaseNames.begin());
}

static bool isSharedByLayers(Operation &Op) {
  return Op.hasTrait<OpTrait::ConstantLike>() ||
         (isa<nn::ReshapeOp, nn::BroadcastOp>(Op) &&
          nn::countOf(Op.getOperand(0)) == 1);
}

ArrayAttr listLocations(Block &Kernel) {
  SmallVector<Attribute> Places;
  for (Operation &Op : Kernel.without_terminator())
    Places.push_back(isSharedByLayers(Op) ? UnknownLoc::get(Op.getContext())
                                          : LocationAttr(Op.getLoc()));
  return ArrayAttr::get(Kernel.getParentOp()->getContext(), Places);
}

Location withOps(Location Call, ArrayAttr Ops) {
  return FusedLoc::get(Call.getContext(), Call, Ops);
}

Location withoutOps(Location Call) {
  auto Marked = dyn_cast<FusedLocWith<ArrayAttr>>(Call);
  return Marked && !Marked.getLocations().empty()
             ? Marked.getLocations().front()
             : Call;
}

SmallVector<ArrayAttr, 1> findOps(Location Command) {
  SmallVector<ArrayAttr, 1> Lists;
  visit<FusedLocWith<ArrayAttr>>(Command, [&](FusedLocWith<ArrayAttr> Call) {
    if (llvm::all_of(Call.getMetadata(), llvm::IsaPred<LocationAttr>))
      Lists.push_back(Call.getMetadata());
    return false;
  });
  return Lists;
}

// A share is its location, fused with its two numbers.
Location withShares(Location Launch, ArrayRef<Share> Shares) {
  MLIRContext *Context = Launch.getContext();
  SmallVector<Location> Parts{Launch};
  for (const auto &[Loc, Cost, Flops] : Shares)
    Parts.push_back(FusedLoc::get(
        Context, Loc, DenseF64ArrayAttr::get(Context, {Cost, Flops})));
  return FusedLoc::get(Context, Parts, Attribute());
}

SmallVector<Share> findShares(Location Command) {
  SmallVector<Share> Shares;
  visit<FusedLocWith<DenseF64ArrayAttr>>(
      Command, [&](FusedLocWith<DenseF64ArrayAttr> Part) {
        if (ArrayRef<double> Numbers = Part.getMetadata(); Numbers.size() == 2)
          Shares.push_back({Part, Numbers[0], Numbers[1]});
        return false;
      });
  return Shares;
}

bool liesIn(StringRef Path, StringRef Outer) {
  return Outer.empty() ||
         (Path.consume_front(Outer) && (Path.empty() || Path.front() == '.'));
}

// There are few, and libstdc++ 12's stable_sort does not compile without a
// warning.
void sortByCost(MutableArrayRef<Share> Shares) {
  for (Share *Next = Shares.begin(); Next != Shares.end(); ++Next)
    std::rotate(std::ranges::upper_bound(Shares.begin(), Next, Next->Cost,
                                         std::greater(), &Share::Cost),
                Next, Next + 1);
}

} // namespace ingot
