#include "test/simulator/libraries/blas/Algorithm.h"

#include "test/simulator/libraries/common/Refusal.h"

#include <algorithm>
#include <bit>

namespace ingot::sim {

constexpr cublasStatus_t Invalid = CUBLAS_STATUS_INVALID_VALUE;

static bool hasAlignedEpilogue(const Operation &Op) {
  constexpr uint64_t Alignment = 16;
  return (!Op.usesBias() || Op.Bias % Alignment == 0) &&
         (!Op.usesAux() || Op.Aux % Alignment == 0);
}

/// The real library sums an operand only if the depth runs across its columns.
static bool canSum(const Operation &Op) {
  return (!Op.has(CUBLASLT_EPILOGUE_BGRADA) || Op.TransposeA == CUBLAS_OP_N) &&
         (!Op.has(CUBLASLT_EPILOGUE_BGRADB) || Op.TransposeB == CUBLAS_OP_T);
}

static Problem withoutPointers(Problem P) {
  P.Op.Bias = P.Op.Aux = 0;
  return P;
}

std::optional<Algorithm> Algorithm::choose(const Problem &P,
                                           const Preference &Wish,
                                           Algorithms Offered) {
  for (uint32_t Alignment : Wish.Alignments)
    if (!std::has_single_bit(Alignment))
      refuse(Invalid, "an alignment of ", Alignment, " is not a power of two");
  if (P.D.Type != CUDA_R_32F &&
      Wish.Reductions & ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE)
    refuse(Invalid, "the reduction scheme mask allows sums in 16 bits");

  // As PyTorch records of the real library.
  if (P.Op.has(CUBLASLT_EPILOGUE_BIAS) && (P.D.Rows == 1 || P.D.Columns == 1))
    refuse(Invalid);

  bool Plain = P.Op.Epilogue == CUBLASLT_EPILOGUE_DEFAULT;
  if (Offered == Algorithms::None || (Offered == Algorithms::Plain && !Plain) ||
      !hasAlignedEpilogue(P.Op) || !canSum(P.Op))
    return std::nullopt;
  return Algorithm{withoutPointers(P), Wish};
}

static void checkAlignment(const char *Name, const Layout &L, uint64_t Address,
                           uint64_t Promised) {
  uint64_t Needed = std::clamp<uint64_t>(Promised, L.elementBytes(), 256);
  if (L.alignmentAt(Address) < Needed)
    refuse(Invalid, Name, " is misaligned: its pointer and strides have ",
           L.alignmentAt(Address), "-byte alignment, but the algorithm needs ",
           Needed);
}

void Algorithm::checkFits(const Product &Call) const {
  const Problem &P = Call.Shape;
  if (withoutPointers(P) != ChosenFor)
    refuse(Invalid, "the algorithm was chosen for another problem");

  // The batch runs along an axis of the grid.
  if (P.D.Batch > UINT16_MAX)
    refuse(CUBLAS_STATUS_EXECUTION_FAILED, "a batch of ", P.D.Batch,
           " is over 65535");

  checkAlignment("A", P.A, Call.A, Promised.Alignments[0]);
  checkAlignment("B", P.B, Call.B, Promised.Alignments[1]);
  if (Call.Beta != 0)
    checkAlignment("C", P.C, Call.C, Promised.Alignments[2]);
  checkAlignment("D", P.D, Call.D, Promised.Alignments[3]);
  if (!hasAlignedEpilogue(P.Op))
    refuse(Invalid, "the bias or aux pointer is misaligned");

  if (Call.WorkspaceBytes < Promised.WorkspaceBytes)
    refuse(Invalid, "the workspace has ", Call.WorkspaceBytes,
           " bytes, but the algorithm needs ", Promised.WorkspaceBytes);
  if (Call.WorkspaceBytes != 0 && Call.Workspace % 256 != 0)
    refuse(Invalid, "the workspace is misaligned: it needs 256 bytes");
}

} // namespace ingot::sim
