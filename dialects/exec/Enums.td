// The enums of the exec dialect.

include "mlir/IR/EnumAttr.td"

def Exec_Arena : I32EnumAttr<"Arena", "an allocation of the runtime", [
    I32EnumAttrCase<"Persistent", 0, "persistent">,
    I32EnumAttrCase<"Input", 1, "input">,
    I32EnumAttrCase<"Report", 2, "report">,
    I32EnumAttrCase<"Constant", 3, "constant">,
    I32EnumAttrCase<"Temporary", 4, "temporary">,
    I32EnumAttrCase<"Host", 5, "host">,
    I32EnumAttrCase<"Prediction", 6, "prediction">]> {
  let cppNamespace = "::ingot::exec";
}

def Exec_Missing : I32EnumAttr<"Missing", "what a missing cell becomes", [
    I32EnumAttrCase<"Error", 0, "error">,
    I32EnumAttrCase<"Drop", 1, "drop">,
    I32EnumAttrCase<"Mean", 2, "mean">,
    I32EnumAttrCase<"Category", 3, "category">]> {
  let cppNamespace = "::ingot::exec";
  let genSpecializedAttr = 0;
}

def Exec_Unknown : I32EnumAttr<"Unknown", "what a category that training did not see becomes", [
    I32EnumAttrCase<"Error", 0, "error">,
    I32EnumAttrCase<"Extra", 1, "extra">,
    I32EnumAttrCase<"Any", 2, "any">]> {
  let cppNamespace = "::ingot::exec";
  let genSpecializedAttr = 0;
}
