# What the folders install with. Nothing that is installed names its prefix, so it can be moved.
include(GNUInstallDirs)

# install_linked(TARGET FOLDER [ARGUMENT...]) installs something that needs our shared libraries.
function(install_linked target folder)
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
    file(RELATIVE_PATH libraries ${from} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
    install(TARGETS ${target} ${ARGN} DESTINATION ${folder})
endfunction()

# add_library_pair(NAME FILE SOURCE...) makes libFILE.so and libFILE.a. To users of find_package they
# are pinnace::NAME and pinnace::NAME_static.
function(add_library_pair name file)
    string(REPLACE - _ target ${file})
    add_library(${target} SHARED ${ARGN})
    add_library(${target}_static STATIC ${ARGN})
    set_target_properties(${target} PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    foreach(ending "" _static)
        add_library(pinnace::${name}${ending} ALIAS ${target}${ending})
        set_target_properties(${target}${ending} PROPERTIES
            OUTPUT_NAME ${file} EXPORT_NAME ${name}${ending})
        target_include_directories(${target}${ending} INTERFACE
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
        install_linked(${target}${ending} ${CMAKE_INSTALL_LIBDIR} EXPORT pinnace)
    endforeach()
endfunction()

# install_pkg_config(NAME DESCRIPTION LIBRARY name [REQUIRES name] [PRIVATE flags] [HEADERS /folder])
function(install_pkg_config name description)
    cmake_parse_arguments(PARSE_ARGV 2 pc "" "LIBRARY;REQUIRES;PRIVATE;HEADERS" "")
    file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${name}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
