ingot_embed(entries models/lib activations attention images layers losses metrics optimizers positions
            recurrent statistics tensors)
configure_file(syntax/Library.cpp.in Library.cpp @ONLY)

add_library(IngotFrontend STATIC
  Model.cpp
  Redaction.cpp
  builtins/Builtin.cpp
  builtins/Composites.cpp
  builtins/Conversion.cpp
  builtins/Derived.cpp
  builtins/Einsum.cpp
  builtins/Elementwise.cpp
  builtins/Indexing.cpp
  builtins/Language.cpp
  builtins/Loops.cpp
  builtins/Operators.cpp
  builtins/Ordering.cpp
  builtins/Probabilities.cpp
  builtins/Readers.cpp
  builtins/Reductions.cpp
  builtins/Requirements.cpp
  builtins/Shapes.cpp
  builtins/Sources.cpp
  builtins/TensorOperators.cpp
  builtins/Windows.cpp
  elaborate/Calls.cpp
  elaborate/Derivatives.cpp
  elaborate/Elaborator.cpp
  elaborate/Expressions.cpp
  elaborate/Loops.cpp
  elaborate/Names.cpp
  elaborate/Persistents.cpp
  elaborate/Scopes.cpp
  elaborate/Statements.cpp
  elaborate/Terms.cpp
  elaborate/Tracing.cpp
  recipe/Data.cpp
  recipe/Fingerprint.cpp
  recipe/Globs.cpp
  recipe/Host.cpp
  recipe/Secrets.cpp
  recipe/Settings.cpp
  recipe/Tuning.cpp
  recipe/Update.cpp
  syntax/Diagnostics.cpp
  syntax/ExpressionParser.cpp
  syntax/Lexer.cpp
  syntax/Parser.cpp
  syntax/Program.cpp
  syntax/Source.cpp
  syntax/TokenCursor.cpp
  values/Argument.cpp
  values/BatchAxis.cpp
  values/CallTrace.cpp
  values/Environment.cpp
  values/IntegerRange.cpp
  values/Object.cpp
  values/Printing.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Library.cpp)
ingot_use_mlir(IngotFrontend)
target_link_libraries(IngotFrontend PUBLIC IngotDialects)
