/// \file
/// The groups of all parts lie end to end. A group finds its routine by a
/// binary search, then its part's pointers by another, and runs the routine's
/// code. All its lanes take the same way, so that code may hold barriers.

#include "compiler/codegen/MergedKernel.h"

#include "compiler/codegen/Emitter.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using ingot::nn::Predicate;

namespace ingot {

namespace {
/// All the parts that run one routine.
struct Section {
  kernel::FuncOp Body;
  /// For each part, the numbers of its pointers.
  SmallVector<ArrayRef<int64_t>> Parts;
  int64_t FirstGroup = 0;

  int64_t groupsPerPart() { return Body.getGroupsAttr().getInt(); }
};
} // namespace

std::optional<SmallVector<Type>> findPointerTypes(exec::MergedOp Merged,
                                                  SymbolTable &Routines) {
  std::map<int64_t, Type> Found;
  for (auto [Name, Numbers] :
       llvm::zip(Merged.getRoutines().getAsValueRange<FlatSymbolRefAttr>(),
                 Merged.getPointers().getAsRange<DenseI64ArrayAttr>()))
    for (auto [Number, Pointer] : llvm::zip(
             Numbers.asArrayRef(),
             Emitter::getPointerTypes(Routines.lookup<nn::RoutineOp>(Name))))
      if (Found.emplace(Number, Pointer).first->second != Pointer)
        return std::nullopt;
  if (!llvm::equal(llvm::make_first_range(Found), llvm::seq(std::ssize(Found))))
    return std::nullopt;
  return llvm::to_vector(llvm::make_second_range(Found));
}

/// Runs \p Visit for the last of the cases from \p First up to \p End whose
/// \p Start is not above \p Key.
static Regs search(Reg Key, size_t First, size_t End,
                   function_ref<int64_t(size_t)> Start,
                   function_ref<Regs(size_t)> Visit) {
  size_t Middle = (First + End) / 2;
  if (Middle == First)
    return Visit(First);
  return Key.code().branch(
      compare(Key, Predicate::Lt, Start(Middle)),
      [&] { return search(Key, First, Middle, Start, Visit); },
      [&] { return search(Key, Middle, End, Start, Visit); });
}

static void emitSection(Section &Own, Reg Group, ValueRange Pointers) {
  Code &C = Group.code();
  Reg Within = Group - Own.FirstGroup;
  Regs Chosen = search(
      Within, 0, Own.Parts.size(),
      [&](size_t Part) {
        return static_cast<int64_t>(Part) * Own.groupsPerPart();
      },
      [&](size_t Part) {
        return llvm::to_vector_of<Reg>(
            llvm::map_range(Own.Parts[Part], [&](int64_t Number) {
              return C(Pointers[Number]);
            }));
      });
  Reg OwnGroup = resize(Within % Own.groupsPerPart(), C.getI64Type());

  IRRewriter Rewriter(C.getContext());
  Own.Body.walk(
      [&](kernel::GroupIdOp Op) { Rewriter.replaceOp(Op, OwnGroup); });
  Rewriter.inlineBlockBefore(Own.Body.getBody(), C.getInsertionBlock(),
                             C.getInsertionPoint(),
                             SmallVector<Value>(Chosen.begin(), Chosen.end()));
  Own.Body.erase();
}

void buildMergedKernel(exec::MergedOp Merged, TypeRange Pointers,
                       const KernelsByName &Parts) {
  SmallVector<Section> Sections;
  int64_t Groups = 0, Elements = 1;
  for (auto [Name, Body] : Parts) {
    Section &New = Sections.emplace_back(Section{Body, {}, Groups});
    for (auto [Routine, Numbers] :
         llvm::zip(Merged.getRoutines().getAsRange<FlatSymbolRefAttr>(),
                   Merged.getPointers().getAsRange<DenseI64ArrayAttr>()))
      if (Routine.getAttr() == Name)
        New.Parts.push_back(Numbers);
    Groups += std::ssize(New.Parts) * New.groupsPerPart();
    Elements = std::max(Elements, New.Body.getElementsAttr().getInt());
  }

  Code C(Merged.getLoc(), Merged.getOperation());
  auto Func =
      kernel::FuncOp::create(C, Merged.getSymName(), Groups,
                             Sections.front().Body.getLanes(), Elements);
  Block *Body =
      C.createBlock(&Func.getCode(), {}, Pointers,
                    SmallVector<Location>(Pointers.size(), C.getLoc()));
  Reg Group = resize(C.make<kernel::GroupIdOp>(),
                     nn::getIndexTypeFor(Groups, C.getContext()));
  search(
      Group, 0, Sections.size(),
      [&](size_t Number) { return Sections[Number].FirstGroup; },
      [&](size_t Number) {
        emitSection(Sections[Number], Group, Body->getArguments());
        return Regs();
      });
  Merged.erase();
}

} // namespace ingot
