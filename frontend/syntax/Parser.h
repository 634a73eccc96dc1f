/// \file
/// Parses a file's declarations and statements.

#ifndef INGOT_FRONTEND_SYNTAX_PARSER_H
#define INGOT_FRONTEND_SYNTAX_PARSER_H

#include "frontend/syntax/Ast.h"

#include <array>

namespace ingot::frontend {

inline constexpr auto ElementTypeNames = std::to_array<llvm::StringRef>(
    {"bool", "u8", "i32", "i64", "f16", "bf16", "f32"});

/// The arguments that every call takes.
inline constexpr auto CallKeywords =
    std::to_array<llvm::StringRef>({"name", "reuse", "precision"});

std::vector<ast::Declaration> parseFile(ast::Arena &Nodes,
                                        const SourceFile &File);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_PARSER_H
