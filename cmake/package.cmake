# The files for find_package, and the Debian package.
include(CMakePackageConfigHelpers)
set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/pinnace)
write_basic_package_version_file(pinnace-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT pinnace NAMESPACE pinnace:: FILE pinnace-targets.cmake DESTINATION ${folder})
install(FILES cmake/pinnace-config.cmake ${PROJECT_BINARY_DIR}/pinnace-config-version.cmake
        DESTINATION ${folder})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Pinnace authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "neural-network inference runtime for TFLite and ONNX models")
set(CPACK_PACKAGE_DESCRIPTION "Pinnace loads a model once and runs it from many threads, directly on the
caller's memory. This package has its libraries, headers, command and plug-ins.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
