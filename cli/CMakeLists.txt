find_library(STB_LIBRARY stb REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(pinnace_command ${sources})
set_target_properties(pinnace_command PROPERTIES OUTPUT_NAME pinnace)
target_link_libraries(pinnace_command PRIVATE
    pinnace_media ${STB_LIBRARY} ${CJSON_LIBRARY} ${EXIF_LIBRARY} ${SNDFILE_LIBRARY} m)
install_linked(pinnace_command ${CMAKE_INSTALL_BINDIR})
install(FILES pinnace.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
