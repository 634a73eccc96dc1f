#include "compiler/inspect/ir/Listing.h"

#include "compiler/support/Wording.h"
#include "dialects/exec/Ops.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;

namespace ingot {

static void addUnits(Operation *Holder, std::vector<Operation *> &Units) {
  for (Operation &Op : Holder->getRegion(0).front())
    if (isa<nn::EntryOp, nn::GradOp, nn::LoopOp, exec::CommandsOp,
            exec::LoopOp>(Op))
      addUnits(&Op, Units);
    else if (isa<nn::GlobalOp>(Op) || !isa<SymbolOpInterface>(Op))
      Units.push_back(&Op);
}

std::vector<Operation *> listUnits(ModuleOp Module) {
  std::vector<Operation *> Units;
  addUnits(Module, Units);
  return Units;
}

llvm::SetVector<Operation *> References::close(ArrayRef<Operation *> Ops) {
  llvm::SetVector<Operation *> Found(llvm::from_range, Ops);
  for (size_t Next = 0; Next < Found.size(); ++Next) {
    auto [Own, IsNew] = Direct.try_emplace(Found[Next]);
    if (IsNew)
      Found[Next]->walk([&](Operation *Op) {
        Op->getAttrDictionary().walk([&](FlatSymbolRefAttr Name) {
          if (Operation *Symbol = Symbols.lookup(Name.getAttr()))
            Own->second.insert(Symbol);
        });
      });
    Found.insert_range(Own->second);
  }
  return Found;
}

Listing::Listing(ModuleOp Module) : Used(Module) {
  llvm::raw_string_ostream Out(Text);
  AsmState State(Module, OpPrintingFlags().assumeVerified(), &Starts);
  Module->print(Out, State);
  StringRef(Text).rtrim('\n').split(Lines, '\n');
}

size_t Listing::lastLine(Operation *Op) const {
  if (Op->getNumRegions() == 0)
    return firstLine(Op);
  if (Operation *Next = Op->getNextNode(); Next && Starts.contains(Next))
    return firstLine(Next) - 1;
  // The last line of what holds it is a closing brace.
  return Op->getParentOp() ? lastLine(Op->getParentOp()) - 1 : Lines.size() - 1;
}

static std::string describe(Location Loc) {
  if (!placeOf(Loc))
    return "";
  StringRef Layer = layerOf(Loc);
  Phase When = phaseOf(Loc);
  return llvm::formatv("  // {0}{1}{2}{3}", Layer, Layer.empty() ? "" : ", ",
                       lineOf(Loc),
                       When == Phase::Update ? "" : ", " + nameOf(When).str());
}

std::string Listing::excerpt(ArrayRef<Operation *> Units, bool Locations) {
  // Each line, and the op to describe on it.
  std::map<size_t, Operation *> Shown;
  DenseSet<Operation *> Holders;
  for (Operation *Op : Used.close(Units)) {
    for (size_t Line : llvm::seq_inclusive(firstLine(Op), lastLine(Op)))
      Shown[Line];
    // A kernel's own locations are those of the first layer that ran it.
    if (Locations && !isa<SymbolOpInterface>(Op))
      Op->walk([&](Operation *Inner) {
        if (Starts.contains(Inner))
          Shown[firstLine(Inner)] = Inner;
      });
    for (Operation *Holder = Op->getParentOp();
         Holder && Holders.insert(Holder).second;
         Holder = Holder->getParentOp()) {
      for (size_t Line :
           llvm::seq(firstLine(Holder),
                     firstLine(&Holder->getRegion(0).front().front())))
        Shown[Line];
      Shown[lastLine(Holder)];
    }
  }
  std::string Excerpt;
  for (auto [Line, Op] : Shown)
    Excerpt += (Lines[Line] + (Op ? describe(Op->getLoc()) : "") + "\n").str();
  return Excerpt;
}

} // namespace ingot
