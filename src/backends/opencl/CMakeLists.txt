# Each kernels/NAME.* becomes the string NAME_text.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
foreach(path IN LISTS kernels)
    cmake_path(GET path STEM name)
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes ${bytes})
    string(APPEND texts "static const char ${name}_text[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT texts.h CONTENT "${texts}")

# A plug-in, so that the library does not link to OpenCL.
file(GLOB sources CONFIGURE_DEPENDS *.c operators/*.c)
add_library(opencl_backend MODULE ${sources})
target_include_directories(opencl_backend PRIVATE
    . ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(opencl_backend PRIVATE OpenCL::OpenCL m Threads::Threads ${CMAKE_DL_LIBS})
# Drivers keep threads of their own, and do not survive being unloaded.
target_link_options(opencl_backend PRIVATE LINKER:-z,nodelete)
set_target_properties(opencl_backend PROPERTIES
    PREFIX "" OUTPUT_NAME opencl LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/pinnace-backends)
install(TARGETS opencl_backend DESTINATION ${CMAKE_INSTALL_LIBDIR}/pinnace-backends)
