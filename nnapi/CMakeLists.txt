file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(neuralnetworks SHARED ${sources})
target_include_directories(neuralnetworks PRIVATE . PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/pinnace/nnapi>)
target_link_libraries(neuralnetworks PRIVATE pinnace)
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/symbols.map)
# It keeps threads for the life of the process, so its code must outlast dlclose. Its table must
# lead to its own functions, even where another library of that interface is loaded.
target_link_options(neuralnetworks PRIVATE LINKER:--version-script=${symbols} LINKER:-z,nodelete
    LINKER:-Bsymbolic-functions)
set_target_properties(neuralnetworks PROPERTIES LINK_DEPENDS ${symbols} BUILD_RPATH_USE_ORIGIN ON)
install_linked(neuralnetworks ${CMAKE_INSTALL_LIBDIR} EXPORT pinnace)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pinnace/nnapi)
install_pkg_config(pinnace-nnapi "Android's NNAPI, over Pinnace" LIBRARY neuralnetworks
                   HEADERS /pinnace/nnapi)

# A row of an operation table ends where it has no more to say.
file(GLOB tables CONFIGURE_DEPENDS lower/*.c)
set_source_files_properties(${tables} PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)

set(backends cpu,reference)
if(NOT PINNACE_CPU)
    set(backends reference)
endif()
set_property(SOURCE runtime.c PROPERTY COMPILE_DEFINITIONS DEFAULT_BACKENDS="${backends}")
