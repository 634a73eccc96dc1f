add_executable(ingot-opt Main.cpp)
ingot_use_mlir(ingot-opt)
# A plugin finds all of the dialects in it, whether or not Ingot's own passes use them.
set_target_properties(ingot-opt PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(ingot-opt PRIVATE IngotCompiler $<TARGET_OBJECTS:IngotDialects>)
