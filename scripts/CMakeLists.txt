add_executable(operator_table operator_table.c onnx_origins.c)
target_include_directories(operator_table PRIVATE ../src)
target_link_libraries(operator_table PRIVATE pinnace_static)
