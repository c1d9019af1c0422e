find_library(YUV_LIBRARY yuv REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

add_library(pinnace_media_objects OBJECT
    archive.c converter.c elements.c findings.c frame.c labels.c placement.c resample.c target.c)
target_include_directories(pinnace_media_objects PRIVATE ../include)
# Its loops are left for the compiler to make vectors of.
set_source_files_properties(resample.c PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_library_pair(media pinnace-media $<TARGET_OBJECTS:pinnace_media_objects>)
target_link_libraries(pinnace_media PUBLIC pinnace PRIVATE ${YUV_LIBRARY} ${ZIP_LIBRARY})
target_link_libraries(pinnace_media_static PUBLIC pinnace_static PRIVATE yuv zip)
install(FILES ../include/pinnace/media.h ../include/pinnace/results.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pinnace)
install_pkg_config(pinnace-media "Camera frames and results, for Pinnace" LIBRARY pinnace-media
                   REQUIRES pinnace PRIVATE "-lyuv -lzip")
