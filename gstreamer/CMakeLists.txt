add_library(gstpinnace MODULE element.c results.c shared_model.c stream.c)
target_link_libraries(gstpinnace PRIVATE pinnace_media PkgConfig::GSTREAMER m)
set_target_properties(gstpinnace PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gstreamer-1.0)
install_linked(gstpinnace ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)
