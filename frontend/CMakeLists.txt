ingot_embed(entries models/lib activations attention images layers losses optimizers recurrent
            tensors)
configure_file(syntax/Library.cpp.in Library.cpp @ONLY)

add_library(IngotFrontend STATIC
  Frontend.cpp
  Redaction.cpp
  builtins/Builtin.cpp
  builtins/Composites.cpp
  builtins/Conversion.cpp
  builtins/Elementwise.cpp
  builtins/Indexing.cpp
  builtins/Language.cpp
  builtins/Operators.cpp
  builtins/Readers.cpp
  builtins/Reductions.cpp
  builtins/Shapes.cpp
  builtins/Sources.cpp
  builtins/TensorOperators.cpp
  builtins/Windows.cpp
  elaborate/Argument.cpp
  elaborate/BatchAxis.cpp
  elaborate/Calls.cpp
  elaborate/Elaborator.cpp
  elaborate/Expressions.cpp
  elaborate/IntegerRange.cpp
  elaborate/Names.cpp
  elaborate/Object.cpp
  elaborate/Persistents.cpp
  elaborate/Scopes.cpp
  elaborate/Spelling.cpp
  elaborate/Statements.cpp
  step/Checks.cpp
  step/Data.cpp
  step/Evaluation.cpp
  step/Fingerprint.cpp
  step/Globs.cpp
  step/Gradients.cpp
  step/Graph.cpp
  step/Host.cpp
  step/Means.cpp
  step/Mixing.cpp
  step/Prediction.cpp
  step/Secrets.cpp
  step/Settings.cpp
  step/Training.cpp
  step/Tuning.cpp
  syntax/Diagnostics.cpp
  syntax/ExpressionParser.cpp
  syntax/Lexer.cpp
  syntax/Parser.cpp
  syntax/Program.cpp
  syntax/Source.cpp
  syntax/TokenCursor.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Library.cpp)
ingot_use_mlir(IngotFrontend)
target_link_libraries(IngotFrontend PUBLIC IngotDialects)
