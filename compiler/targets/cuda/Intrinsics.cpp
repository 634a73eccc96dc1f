#include "compiler/targets/cuda/Intrinsics.h"

#include "dialects/kernel/Ops.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace ingot::cuda {

/// The widest access of a lane.
static constexpr int64_t MostBytes = 16;

static Reg word(Code &C, int64_t Number) {
  return resize(C.index(Number), C.getI32Type());
}

static int64_t sizeOf(Reg X) { return X.width() * nn::bytesOf(X.element()); }

void addIntrinsicDialects(DialectRegistry &Registry) {
  Registry.insert<LLVM::LLVMDialect, NVVM::NVVMDialect>();
}

/// Calls an NVVM intrinsic that gives \p Count values of one type.
static Regs call(Code &C, const Twine &Name, const Regs &Operands,
                 Type Result = {}, int64_t Count = 1) {
  StringAttr Callee = C.getStringAttr("llvm.nvvm." + Name);
  SmallVector<Value> Arguments(Operands.begin(), Operands.end());
  if (!Result) {
    LLVM::CallIntrinsicOp::create(C, Callee, Arguments);
    return {};
  }
  if (Count > 1)
    Result = LLVM::LLVMStructType::getLiteral(C.getContext(),
                                              SmallVector<Type>(Count, Result));
  Value Whole =
      LLVM::CallIntrinsicOp::create(C, Result, Callee, Arguments)->getResult(0);
  if (Count == 1)
    return {C(Whole)};
  Regs Parts;
  for (int64_t Part : llvm::seq(Count))
    Parts.push_back(C.make<LLVM::ExtractValueOp>(Whole, Part));
  return Parts;
}

Reg exchange(Reg X, int64_t Distance) {
  Code &C = X.code();
  Type I32 = C.getI32Type(), I64 = C.getI64Type();
  if (X.element() == I64) {
    Reg Low = resize(exchange(resize(X, I32), Distance), I64) & 0xFFFFFFFF;
    return resize(exchange(resize(X >> 32, I32), Distance), I64) *
               (int64_t{1} << 32) |
           Low;
  }
  return C.make<NVVM::ShflOp>(X.getType(), word(C, -1), X, word(C, Distance),
                              word(C, WarpLanes - 1), NVVM::ShflKind::bfly,
                              UnitAttr());
}

void synchronize(Code &C) { NVVM::Barrier0Op::create(C); }

Reg fusedMultiplyAdd(Reg A, Reg B, Reg C) {
  return A.code().make<LLVM::FMAOp>(A, B, C);
}

Reg greater(Reg A, Reg B) { return A.code().make<LLVM::MaxNumOp>(A, B); }

Reg powerOfTwo(Reg X) {
  return call(X.code(), "ex2.approx.ftz", {X}, X.getType()).front();
}

Reg greaterOrNaN(Reg A, Reg B) { return A.code().make<LLVM::MaximumOp>(A, B); }

Reg reciprocal(Reg X) {
  return call(X.code(), "rcp.approx.ftz.f", {X}, X.getType()).front();
}

Reg reciprocalRoot(Reg X) {
  return call(X.code(), "rsqrt.approx.ftz.f", {X}, X.getType()).front();
}

/// For what LLVM has no intrinsic for, at least on sm_80. An instruction with
/// no \p Result is taken to have an effect.
static Reg writePtx(StringRef Text, StringRef Constraints, Reg Operand,
                    Type Result = {}) {
  Code &C = Operand.code();
  auto Op = LLVM::InlineAsmOp::create(
      C, Result, ValueRange(Operand), Text, Constraints,
      /*has_side_effects=*/!Result, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
  return Result ? C(Op.getRes()) : Reg();
}

Reg hyperbolicTangent(Reg X) {
  return writePtx("tanh.approx.f32 $0, $1;", "=f,f", X, X.getType());
}

Reg reciprocalOfAny(Reg X) {
  return writePtx("rcp.approx.f32 $0, $1;", "=f,f", X, X.getType());
}

static Reg addressOf(Reg Pointer, Reg Offset) {
  Code &C = Pointer.code();
  Type Global = C.getType<LLVM::LLVMPointerType>(GlobalSpace);
  Value Tensor =
      UnrealizedConversionCastOp::create(C, Global, Pointer).getResult(0);
  return C.make<LLVM::GEPOp>(
      Global, cast<kernel::PointerType>(Pointer.getType()).getElement(), Tensor,
      Value(Offset));
}

void prefetch(Reg Pointer, Reg Offset) {
  Code &C = Pointer.code();
  writePtx(
      "prefetch.global.L2 [$0];", "l",
      C.make<LLVM::PtrToIntOp>(C.getI64Type(), addressOf(Pointer, Offset)));
}

Reg roundToPair(Reg First, Reg Second, Type Half) {
  Code &C = First.code();
  // The instruction takes the high half first.
  Reg Both = call(C, Half.isF16() ? "ff2f16x2.rn" : "ff2bf16x2.rn",
                  {Second, First}, Code::typeOf(Half, 2))
                 .front();
  return C.make<LLVM::BitcastOp>(C.getI32Type(), Both);
}

Regs multiplyFragments(const Regs &Lhs, const Regs &Rhs, const Regs &Sums,
                       Type Half) {
  Code &C = Sums.front().code();
  Regs Operands;
  for (Reg Pair : llvm::concat<const Reg>(Lhs, Rhs))
    Operands.push_back(
        Half.isF16() ? C.make<LLVM::BitcastOp>(Code::typeOf(Half, 2), Pair)
                     : Pair);
  Operands.append(Sums);
  return call(
      C, Twine("mma.m16n8k16.row.col.") + (Half.isF16() ? "f32.f32" : "bf16"),
      Operands, C.getF32Type(), std::ssize(Sums));
}

SharedAddress SharedAddress::allocate(Code &C, Operation *Kernel,
                                      int64_t Bytes) {
  OpBuilder Before(Kernel);
  auto Global = LLVM::GlobalOp::create(
      Before, C.getLoc(), LLVM::LLVMArrayType::get(C.getI8Type(), Bytes),
      /*isConstant=*/false, LLVM::Linkage::Internal,
      SymbolTable::getSymbolName(Kernel).str() + "_shared", Attribute(),
      /*alignment=*/MostBytes, SharedSpace);
  return SharedAddress(C(LLVM::AddressOfOp::create(C, Global)));
}

SharedAddress SharedAddress::operator+(const RegOrNumber &Bytes) const {
  Code &C = Pointer.code();
  return SharedAddress(C.make<LLVM::GEPOp>(Pointer.getType(), C.getI8Type(),
                                           Pointer,
                                           Value(Bytes.like(word(C, 0)))));
}

Reg SharedAddress::load(Type Loaded) const {
  Code &C = Pointer.code();
  auto Load = LLVM::LoadOp::create(C, Loaded, Pointer);
  Load.setAlignment(std::min(sizeOf(C(Load)), MostBytes));
  return C(Load);
}

void SharedAddress::store(Reg Elements) const {
  LLVM::StoreOp::create(Pointer.code(), Elements, Pointer, sizeOf(Elements));
}

void SharedAddress::startCopy(Reg Elements) const {
  auto Load = Elements.getDefiningOp<kernel::LoadOp>();
  if (!Load || std::cmp_less(Load.getAlignment(), Elements.width()))
    return store(Elements);
  Code &C = Pointer.code();
  Reg Source = addressOf(C(Load.getPointer()), C(Load.getOffset()));
  // Only the widest copy can leave out the first cache, which it would thrash.
  int64_t Bytes = sizeOf(Elements);
  call(C,
       Twine("cp.async.") + (Bytes == MostBytes ? "cg" : "ca") +
           ".shared.global." + Twine(Bytes),
       {Pointer, Source});
}

Regs SharedAddress::loadMatrices(int64_t Count, bool Transposed) const {
  Code &C = Pointer.code();
  return call(C,
              "ldmatrix.sync.aligned.m8n8.x" + Twine(Count) +
                  (Transposed ? ".trans.b16" : ".b16"),
              {Pointer}, C.getI32Type(), Count);
}

void finishCopies(Code &C) { call(C, "cp.async.wait.all", {}); }

} // namespace ingot::cuda
