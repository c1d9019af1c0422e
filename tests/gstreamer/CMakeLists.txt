# For tests/python/test_gstreamer.py.
add_library(gstwitness MODULE witness.c)
target_link_libraries(gstwitness PRIVATE PkgConfig::GSTREAMER)
set_target_properties(gstwitness PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
