file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB kernel_sources CONFIGURE_DEPENDS backends/cpu/kernels/*.c)
list(FILTER sources EXCLUDE REGEX "/backends/cpu/kernels/")

add_library(pinnace_core OBJECT ${sources})
target_include_directories(pinnace_core PRIVATE . ../include)
# A row of an ONNX table ends where it has no more to say.
file(GLOB onnx_tables CONFIGURE_DEPENDS formats/onnx/lower/*.c)
set_source_files_properties(${onnx_tables} PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
set(objects $<TARGET_OBJECTS:pinnace_core>)

# Compiles every kernel for one instruction set, over simd/<name>.h.
function(add_instruction_set name)
    add_library(pinnace_${name} OBJECT ${kernel_sources})
    target_include_directories(pinnace_${name} PRIVATE . ../include)
    target_compile_definitions(pinnace_${name} PRIVATE
        PNN_ISA=${name} "PNN_SIMD_HEADER=\"backends/cpu/simd/${name}.h\"")
    target_compile_options(pinnace_${name} PRIVATE ${ARGN})
    set(objects ${objects} $<TARGET_OBJECTS:pinnace_${name}> PARENT_SCOPE)
endfunction()

add_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_instruction_set(avx2 -mavx2 -mfma)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    add_instruction_set(neon)
endif()

find_package(Threads REQUIRED)
add_library(pinnace SHARED ${objects})
add_library(pinnace_static STATIC ${objects})
set_target_properties(pinnace PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
foreach(library pinnace pinnace_static)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME pinnace)
    target_include_directories(${library} INTERFACE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${library} PUBLIC m Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
