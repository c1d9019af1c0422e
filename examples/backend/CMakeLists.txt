# A plug-in needs Pinnace's headers and does not link to it.
add_library(example_backend MODULE backend.c memory.c steps.c)
target_include_directories(example_backend PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(example_backend PROPERTIES
    PREFIX "" OUTPUT_NAME example LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/pinnace-backends)
