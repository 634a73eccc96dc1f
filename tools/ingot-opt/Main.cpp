/// \file
/// Runs Ingot's passes on .mlir files, and those of plugins.

#include "compiler/driver/Pipeline.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int Count, char **Arguments) {
  mlir::DialectRegistry Registry;
  ingot::registerDialects(Registry);
  ingot::registerIngotPasses();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(Count, Arguments, "Ingot's passes\n", Registry));
}
