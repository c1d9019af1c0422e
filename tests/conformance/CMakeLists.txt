if(NOT TARGET example_backend)
    add_subdirectory(${PROJECT_SOURCE_DIR}/examples/backend example_backend)
endif()

# The tests' own plug-ins stay out of the folder where backends are found by name.
set(plugins ${CMAKE_CURRENT_BINARY_DIR}/plugins)
add_custom_target(test_plugins_built DEPENDS example_backend)
function(add_test_plugin name source)
    add_library(${name}_plugin MODULE plugins/${source}.c)
    target_include_directories(${name}_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(${name}_plugin PRIVATE ${ARGN})
    set_target_properties(${name}_plugin PROPERTIES
        PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${plugins})
    add_dependencies(test_plugins_built ${name}_plugin)
endfunction()
foreach(name neighbour future incomplete stranger)
    add_test_plugin(${name} ${name})
endforeach()
add_test_plugin(faulty faulty OWN_MEMORY=0)
add_test_plugin(faulty_device faulty OWN_MEMORY=1)

# It has a main of its own, and uses the shared library where the other tests use the static one.
add_executable(pinnace-conformance bindings.c cases.c graphs.c main.c rig.c threads.c)
target_include_directories(pinnace-conformance PRIVATE ../c)
target_include_directories(pinnace-conformance SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(pinnace-conformance PRIVATE NEIGHBOUR_PLUGIN="${plugins}/neighbour.so")
target_link_libraries(pinnace-conformance PRIVATE
    "$<FILTER:$<TARGET_OBJECTS:test_support>,EXCLUDE,/main[.]c[.]o$>" pinnace ${CMOCKA_LIBRARY})
add_dependencies(pinnace-conformance test_support test_plugins_built)

function(add_conformance name backend)
    add_test(NAME conformance_${name} COMMAND pinnace-conformance ${backend})
    set_tests_properties(conformance_${name} PROPERTIES
        TIMEOUT 600 FAIL_REGULAR_EXPRESSION "SKIPPED")
endfunction()
add_conformance(cpu cpu)
add_conformance(reference reference)
add_conformance(example_by_name example)
add_conformance(example_by_path $<TARGET_FILE:example_backend>)
add_conformance(faulty_without_fault ${plugins}/faulty.so)
add_conformance(faulty_device_without_fault ${plugins}/faulty_device.so)

function(add_fault plugin fault check pattern)
    set(command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:pinnace-conformance>
                ${plugins}/${plugin}.so:${fault} ${check})
    add_test(NAME conformance_finds_${fault}
             COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" "-DPATTERN=${pattern}"
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_failure.cmake)
endfunction()
add_fault(faulty claims_nothing alone "not claimed: float32 clamp.*claims nothing")
add_fault(faulty leaks alone "100 bytes were never released")
add_fault(faulty drops_tail alone "on random values: element 4 ")
add_fault(faulty clears_output split_graphs "on random values: element")
add_fault(faulty mixes_nodes chains "on random values: element")
add_fault(faulty packs_size open_shapes "with open sizes of 1, 4 and 4: element 1 ")
add_fault(faulty packs_into_device cache "on random values: element")
add_fault(faulty keeps_addresses rebinding "after everything moved: element")
add_fault(faulty_device never_syncs imports "in an aligned buffer: element")
add_fault(faulty ignores_strides strides "with padded rows: element")
add_fault(faulty ignores_begin pool "on a pool: element")
add_fault(faulty shares_data contexts "after other contexts ran: element")

# It stays beside pinnace-backends/, since it holds the library's code.
add_executable(test_plugins test_plugins.c)
target_include_directories(test_plugins PRIVATE ../c)
target_compile_definitions(test_plugins PRIVATE
    TEST_PLUGINS="${plugins}" EXAMPLE_PLUGIN="$<TARGET_FILE:example_backend>")
target_link_libraries(test_plugins PRIVATE test_support)
set_target_properties(test_plugins PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(test_plugins test_plugins_built)
add_test(NAME plugins COMMAND test_plugins)
