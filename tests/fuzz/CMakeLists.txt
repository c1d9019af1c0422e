add_library(fuzz_support STATIC fuzz.c exercise.c script.c script_mutation.c graph_script.c
    ../c/support/random.c)
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_include_directories(fuzz_support SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(fuzz_support PUBLIC pinnace_static)

add_executable(test_found test_found.c)
target_link_libraries(test_found PRIVATE test_support fuzz_support)
set_target_properties(test_found PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(test_found PRIVATE
    FOUND_GRAPHS="${CMAKE_CURRENT_SOURCE_DIR}/found.graphs")
add_test(NAME found COMMAND test_found)
set_tests_properties(found PROPERTIES TIMEOUT 600)

# fuzz.mk builds these.
if(NOT PINNACE_NNAPI OR CMAKE_CROSSCOMPILING)
    return()
endif()
add_custom_target(fuzzers)
function(add_fuzz_program name)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${ARGN})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
    add_dependencies(fuzzers fuzz_${name})
endfunction()
add_fuzz_program(transcribe transcribe.c)

add_library(fuzz_driver STATIC EXCLUDE_FROM_ALL driver.c)
target_link_libraries(fuzz_driver PRIVATE fuzz_support)
foreach(name cache graph nnapi npy onnx tflite)
    add_fuzz_program(${name} targets/${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE
        $<IF:$<BOOL:${PINNACE_FUZZ}>,-fsanitize=fuzzer,fuzz_driver>)
endforeach()
foreach(name files npy tensor text)
    target_sources(fuzz_npy PRIVATE ${PROJECT_SOURCE_DIR}/cli/${name}.c)
endforeach()
target_sources(fuzz_nnapi PRIVATE nnapi_model.c nnapi_run.c $<TARGET_OBJECTS:neuralnetworks>)
target_include_directories(fuzz_nnapi PRIVATE
    $<TARGET_PROPERTY:neuralnetworks,INCLUDE_DIRECTORIES>)
wrap(fuzz_nnapi pnn_environment_create)

if(PINNACE_FUZZ)
    target_compile_options(fuzz_support PRIVATE
        -fno-sanitize-coverage=inline-8bit-counters,pc-table)
    file(GLOB_RECURSE parsers ${PROJECT_SOURCE_DIR}/src/formats/*.c)
    set_property(SOURCE ${parsers} ${PROJECT_SOURCE_DIR}/cli/npy.c
        TARGET_DIRECTORY pinnace_core fuzz_npy
        APPEND PROPERTY COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
endif()
