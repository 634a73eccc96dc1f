/// \file
/// The bounds that keep any model file from exhausting time, memory or stack.

#ifndef INGOT_FRONTEND_SYNTAX_LIMITS_H
#define INGOT_FRONTEND_SYNTAX_LIMITS_H

#include <cstddef>
#include <cstdint>

/// docs/language.md lists these for users.
namespace ingot::frontend::limits {

/// All of a model's files together.
inline constexpr size_t SourceBytes = 4 << 20;
inline constexpr size_t ImportDepth = 64;
/// Brackets, blocks and prefix operators within one another.
inline constexpr unsigned SyntaxDepth = 200;
/// The parameters of one function, and the arguments of one call.
inline constexpr size_t Arguments = 256;
inline constexpr size_t CallDepth = 256;
/// Expressions and statements in progress, over all calls.
inline constexpr unsigned EvaluationDepth = 4096;
/// Enough for EvaluationDepth in a sanitizer build.
inline constexpr unsigned StackBytes = 128 << 20;
/// Expressions evaluated and list items made by one elaboration.
inline constexpr int64_t Work = 10'000'000;
/// The ops that one elaboration builds.
inline constexpr int64_t Ops = 500'000;
/// A list's items, counting those of the lists within it.
inline constexpr int64_t ListItems = 1'000'000;
inline constexpr unsigned ListDepth = 32;
inline constexpr size_t StringBytes = 4096;
inline constexpr size_t PathBytes = 512;
/// `minimize` and `metric` lines, after unrolling.
inline constexpr size_t Terms = 256;
/// `output` lines, after unrolling. Each is a forward pass to compile.
inline constexpr size_t Outputs = 32;
/// Distinct tensors of indices that are checked as the model runs.
inline constexpr size_t Checks = 4096;
/// The patterns of `freeze`, and the groups of `optimizer`.
inline constexpr size_t Globs = 1024;
/// The turns of a loop, times those of the loops around it.
inline constexpr int64_t Turns = int64_t{1} << 20;
inline constexpr size_t Rank = 12;
inline constexpr int64_t Elements = int64_t{1} << 40;
/// The elements of an input that one row of a table fills.
inline constexpr int64_t RowElements = int64_t{1} << 24;
inline constexpr int64_t Batch = int64_t{1} << 24;
inline constexpr int64_t Steps = int64_t{1} << 40;

} // namespace ingot::frontend::limits

#endif // INGOT_FRONTEND_SYNTAX_LIMITS_H
