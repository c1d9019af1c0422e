find_library(STB_LIBRARY stb REQUIRED)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE pinnace ${STB_LIBRARY})
