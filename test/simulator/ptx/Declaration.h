/// \file
/// Declarations of variables and parameters.

#ifndef INGOT_TEST_SIMULATOR_PTX_DECLARATION_H
#define INGOT_TEST_SIMULATOR_PTX_DECLARATION_H

#include "test/simulator/ptx/Lexer.h"
#include "test/simulator/ptx/Statement.h"

namespace ingot::ptx {

struct Declaration {
  std::string_view Name;
  Space Home = Space::Global;
  uint64_t Size = 0;
  uint64_t Alignment = 0;
  bool IsDynamic = false;          ///< Each launch gives its size.
  std::vector<std::byte> Contents; ///< Of a .global or .const table.
};

using Declarations = std::map<std::string_view, Declaration>;

/// Takes a directive such as ".shared", if one is next.
std::optional<Space> acceptVariableSpace(Lexer &Lex);
Type parseType(Lexer &Lex);
Operand parseConstant(Lexer &Lex);
/// Parses what follows the name of the space.
Declaration parseDeclaration(Lexer &Lex, Space Home);

/// Parses from a kernel's parameters to its closing brace.
Kernel parseKernel(Lexer &Lex, std::string_view Name,
                   const Declarations &ModuleVariables);

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_DECLARATION_H
