// The enums of the exec dialect.

include "mlir/IR/EnumAttr.td"

def Exec_Arena : I32EnumAttr<"Arena", "an allocation of the runtime", [
    I32EnumAttrCase<"Persistent", 0, "persistent">,
    I32EnumAttrCase<"Input", 1, "input">,
    I32EnumAttrCase<"Report", 2, "report">,
    I32EnumAttrCase<"Constant", 3, "constant">,
    I32EnumAttrCase<"Temporary", 4, "temporary">,
    I32EnumAttrCase<"Prediction", 5, "prediction">]> {
  let cppNamespace = "::ingot::exec";
}
