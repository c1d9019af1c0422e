file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/src/backends/(cpu/kernels|opencl)/")

add_library(pinnace_core OBJECT)
foreach(part formats/tflite formats/onnx backends/cpu)
    cmake_path(GET part FILENAME name)
    string(TOUPPER ${name} name)
    if(NOT PINNACE_${name})
        list(FILTER sources EXCLUDE REGEX "/src/${part}/")
        set_property(SOURCE formats/load.c runtime/devices.c runtime/prepare.c
                     APPEND PROPERTY COMPILE_DEFINITIONS PNN_WITHOUT_${name})
    endif()
endforeach()
target_sources(pinnace_core PRIVATE ${sources})
target_include_directories(pinnace_core PRIVATE . ../include)

# These run about once for a node, or are fallbacks, so their size counts for more than their speed.
# Without unwinding tables, a debugger or a profiler needs -g to see their callers.
file(GLOB_RECURSE seldom_run CONFIGURE_DEPENDS formats/*.c model/*.c ops/*.c passes/*.c)
file(GLOB_RECURSE run_once CONFIGURE_DEPENDS formats/*.c model/*.c passes/*.c)
list(FILTER run_once EXCLUDE REGEX "/(flatbuffer|protobuf)\\.c$") # These run for every field.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # For size, GCC would copy and clear structs with string instructions, which are slow to start.
    set(inline_copies -mstringop-strategy=libcall)
endif()
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT PINNACE_SANITIZE)
    set_property(SOURCE ${run_once} APPEND PROPERTY COMPILE_OPTIONS -Os ${inline_copies})
    set_property(SOURCE ${seldom_run} APPEND PROPERTY COMPILE_OPTIONS
        -fno-asynchronous-unwind-tables -fno-unwind-tables -falign-functions=1)
endif()
# A row of an ONNX table ends where it has no more to say.
file(GLOB onnx_tables CONFIGURE_DEPENDS formats/onnx/lower/*.c)
set_property(SOURCE ${onnx_tables} APPEND PROPERTY COMPILE_OPTIONS -Wno-missing-field-initializers)
set(objects $<TARGET_OBJECTS:pinnace_core>)

include(${PROJECT_SOURCE_DIR}/cmake/kernels.cmake)
function(add_instruction_set name)
    add_kernels(${name} HEADER backends/cpu/simd/${name}.h ${ARGN})
    set(objects ${objects} $<TARGET_OBJECTS:pinnace_${name}> PARENT_SCOPE)
endfunction()

if(PINNACE_CPU)
    # Its inner loops are inlined and unrolled by name, so this shrinks only what lies around them.
    add_instruction_set(portable OPTIONS $<$<CONFIG:Release>:-Os>)
endif()
if(PINNACE_CPU AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_instruction_set(avx2 OPTIONS -mavx2 -mfma)
    # These kernels mostly wait for memory, or work on a few channels, so more lanes gain little.
    set(avx512_sources EXTENDS avx2 BORROWS binary cast complex_abs copy find_extreme l2_normalize
        pool reduce resize search select widen_row)
    set(avx512_sources ${avx512_sources} PARENT_SCOPE)
    add_instruction_set(avx512 ${avx512_sources}
        OPTIONS -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
elseif(PINNACE_CPU AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    add_instruction_set(neon)
    add_instruction_set(neon_dot EXTENDS neon OWNS gemm_quads pack_quads table
        OPTIONS -march=armv8.2-a+dotprod)
endif()

find_package(Threads REQUIRED)
add_library_pair(pinnace pinnace ${objects})
foreach(library pinnace pinnace_static)
    target_link_libraries(${library} PUBLIC m Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
set(headers pinnace.h builder.h backend.h metadata.h)
list(TRANSFORM headers PREPEND ../include/pinnace/)
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pinnace)
install_pkg_config(pinnace "Runs TFLite and ONNX models" LIBRARY pinnace PRIVATE "-lm -ldl -pthread")

# Packed relocations take a fiftieth of the room, and need a C library that can read them.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:--fatal-warnings LINKER:-z,pack-relative-relocs)
check_c_source_compiles([[
    #include <features.h>
    _Static_assert(__GLIBC_PREREQ(2, 36), "");
    int main(void) { return 0; }]] PINNACE_PACKS_RELOCATIONS)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(PINNACE_PACKS_RELOCATIONS)
    target_link_options(pinnace PRIVATE LINKER:-z,pack-relative-relocs)
endif()

# Sanitizers would report on the driver, which is not built with them.
if(PINNACE_OPENCL AND OpenCL_FOUND AND NOT PINNACE_SANITIZE)
    add_subdirectory(backends/opencl)
else()
    message(STATUS "The backend opencl is left out")
endif()
