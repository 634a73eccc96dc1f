foreach(dialect nn kernel exec)
  ingot_tablegen(${dialect}/Ops.td ${dialect}/Dialect.h.inc -gen-dialect-decls -dialect=${dialect})
  ingot_tablegen(${dialect}/Ops.td ${dialect}/Dialect.cpp.inc -gen-dialect-defs -dialect=${dialect})
  ingot_tablegen(${dialect}/Ops.td ${dialect}/Ops.h.inc -gen-op-decls)
  ingot_tablegen(${dialect}/Ops.td ${dialect}/Ops.cpp.inc -gen-op-defs)
endforeach()
ingot_tablegen(nn/Base.td nn/Enums.h.inc -gen-enum-decls)
ingot_tablegen(nn/Base.td nn/Enums.cpp.inc -gen-enum-defs)
ingot_tablegen(nn/Base.td nn/Interfaces.h.inc -gen-op-interface-decls)
ingot_tablegen(nn/Base.td nn/Interfaces.cpp.inc -gen-op-interface-defs)
ingot_tablegen(nn/Base.td nn/Types.h.inc -gen-typedef-decls -typedefs-dialect=nn)
ingot_tablegen(nn/Base.td nn/Types.cpp.inc -gen-typedef-defs -typedefs-dialect=nn)
ingot_tablegen(kernel/Ops.td kernel/Types.h.inc -gen-typedef-decls -typedefs-dialect=kernel)
ingot_tablegen(kernel/Ops.td kernel/Types.cpp.inc -gen-typedef-defs -typedefs-dialect=kernel)
ingot_tablegen(exec/Enums.td exec/Enums.h.inc -gen-enum-decls)
ingot_tablegen(exec/Enums.td exec/Enums.cpp.inc -gen-enum-defs)
ingot_tablegen(exec/Ops.td exec/Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=exec)
ingot_tablegen(exec/Ops.td exec/Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=exec)
add_custom_target(IngotDialectHeaders DEPENDS ${INGOT_GENERATED})
add_dependencies(IngotPrecompiled IngotDialectHeaders)

add_library(IngotDialects STATIC
  exec/Ops.cpp
  exec/Verifiers.cpp
  kernel/Ops.cpp
  nn/Attention.cpp
  nn/Axes.cpp
  nn/AxisRules.cpp
  nn/Builder.cpp
  nn/CompositeOps.cpp
  nn/CustomGradient.cpp
  nn/Dialect.cpp
  nn/ElementwiseOps.cpp
  nn/Loops.cpp
  nn/ProgramOps.cpp
  nn/ReductionOps.cpp
  nn/ShapeOps.cpp
  nn/Slices.cpp
  nn/SourceOps.cpp
  nn/WindowOps.cpp)
add_dependencies(IngotDialects IngotDialectHeaders)
ingot_use_mlir(IngotDialects)
