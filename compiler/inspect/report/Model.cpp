#include "compiler/inspect/report/Model.h"

#include "compiler/inspect/explain/Explain.h"
#include "compiler/inspect/report/Graph.h"
#include "compiler/inspect/report/Passes.h"
#include "compiler/inspect/report/Timeline.h"

using namespace llvm;
using mlir::ModuleOp;
using Copy = mlir::OwningOpRef<ModuleOp>;

namespace ingot::report {

Expected<json::Object> describeModel(ModuleOp Module,
                                     const CompileOptions &Options,
                                     const std::optional<PassRemark> &Budget) {
  std::string Explained;
  raw_string_ostream Out(Explained);
  if (Error Failure =
          explain(*Copy(Module.clone()), Options, Budget, {.Json = true}, Out))
    return Failure;
  json::Value Parsed = cantFail(json::parse(Explained));
  json::Object Model = std::move(*Parsed.getAsObject());

  Model["graph"] = describeGraph(Module);
  if (Error Failure = describeTimeline(*Copy(Module.clone()), Options)
                          .moveInto(Model["timeline"]))
    return Failure;
  if (Error Failure = describePasses(*Copy(Module.clone()), Options, Model))
    return Failure;
  return Model;
}

} // namespace ingot::report
