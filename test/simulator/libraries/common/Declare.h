/// \file
/// Prototypes for a library whose own header may be absent.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_DECLARE_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_DECLARE_H

#include <type_traits>

/// Declares the function in one line of the runtime's tables. It has the name
/// that the real header gives it, and links as the exported symbol.
// NOLINTBEGIN(bugprone-macro-parentheses): Declared is a declarator.
#define INGOT_SIM_DECLARE(Name, Declared, Symbol, Signature)                   \
  std::type_identity_t<Signature> Declared asm(Symbol);
// NOLINTEND(bugprone-macro-parentheses)

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_DECLARE_H
