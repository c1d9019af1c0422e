find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(pinnace_python MODULE
    extension/array.c
    extension/context.c
    extension/error.c
    extension/module.c
    extension/network.c
    extension/records.c
    extension/runner.c)
target_compile_definitions(pinnace_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(pinnace_python PRIVATE pinnace_static Python::Module)
# Keeps this copy of the library apart from any other in the process.
target_link_options(pinnace_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(pinnace_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so)
install(TARGETS pinnace_python DESTINATION pinnace COMPONENT python EXCLUDE_FROM_ALL)
