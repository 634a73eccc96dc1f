/// \file
/// How a pass says what it did, and what stopped it. These are MLIR's
/// optimization remarks, whose category is the pass's name.

#ifndef INGOT_COMPILER_SUPPORT_REMARKS_H
#define INGOT_COMPILER_SUPPORT_REMARKS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/FormatVariadic.h"

#include <vector>

namespace ingot {

struct PassRemark {
  enum class Kind : uint8_t { Passed, Missed, Statistic };

  std::string Pass, Text;
  /// Either may be empty.
  std::string Layer = {}, Line = {};
  Kind What = Kind::Passed;
  /// Whether `explain` shows it without being asked for all remarks.
  bool IsDecision = true;
  /// Of a statistic, whose text is its name.
  int64_t Count = 0;
};

/// "passed", "missed" or "count".
llvm::StringRef nameOf(PassRemark::Kind What);

/// A pass has one, at the top of its file. The formats are llvm::formatv's, and
/// nothing is formatted unless someone listens.
class Remarks {
  using Kind = PassRemark::Kind;

public:
  explicit constexpr Remarks(llvm::StringLiteral Pass) : Pass(Pass) {}

  /// For reasons that take work to find.
  static bool areHeard(mlir::MLIRContext *Context);

  /// What it made of the whole program. There are few of these.
  void decided(mlir::Location Loc, const char *Format,
               const auto &...Values) const {
    emit(Kind::Passed, /*IsDecision=*/true, Loc,
         llvm::formatv(Format, Values...));
  }
  void decided(mlir::ModuleOp Whole, const char *Format,
               const auto &...Values) const {
    decided(mlir::UnknownLoc::get(Whole.getContext()), Format, Values...);
  }
  /// What it could not do, where that costs so much that every user is told.
  void declined(mlir::Location Loc, const char *Format,
                const auto &...Values) const {
    emit(Kind::Missed, /*IsDecision=*/true, Loc,
         llvm::formatv(Format, Values...));
  }

  /// Any other change, and any other that it could not make. The text should
  /// not name the layer, so that equal layers share a line.
  void passed(mlir::Location Loc, const char *Format,
              const auto &...Values) const {
    emit(Kind::Passed, /*IsDecision=*/false, Loc,
         llvm::formatv(Format, Values...));
  }
  void missed(mlir::Location Loc, const char *Format,
              const auto &...Values) const {
    emit(Kind::Missed, /*IsDecision=*/false, Loc,
         llvm::formatv(Format, Values...));
  }

  /// A statistic. mlir::Pass::Statistic is compiled out of a release of LLVM,
  /// so this is a remark with one metric.
  void count(mlir::Operation *Of, llvm::StringRef Name, int64_t Count) const;

private:
  void emit(Kind What, bool IsDecision, mlir::Location Loc,
            const llvm::formatv_object_base &Text) const;

  llvm::StringLiteral Pass;
};

/// Collects the remarks of all passes while it lives.
class RemarkLog {
public:
  /// Unless \p KeepsAll, it keeps only decisions.
  RemarkLog(mlir::MLIRContext *Context, bool KeepsAll);
  RemarkLog(const RemarkLog &) = delete;
  RemarkLog &operator=(const RemarkLog &) = delete;
  ~RemarkLog();

  std::vector<PassRemark> Heard;

private:
  mlir::MLIRContext *Context;
};

/// Whether \p Op is part of a training step. Passes remark on that alone, since
/// evaluation would only repeat it.
bool isInStep(mlir::Operation *Op);

/// How many ops of a training step are an \p OpT.
template <typename OpT>
int64_t countInStep(mlir::Operation *Module) {
  int64_t Count = 0;
  if (Remarks::areHeard(Module->getContext()))
    Module->walk([&](OpT Op) { Count += isInStep(Op) ? 1 : 0; });
  return Count;
}

/// How many of them compute a tensor.
int64_t countComputing(mlir::Operation *Module);

} // namespace ingot

#endif // INGOT_COMPILER_SUPPORT_REMARKS_H
