find_library(STB_LIBRARY stb REQUIRED)
find_library(YUV_LIBRARY yuv REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)

add_executable(pinnace_command
    bench.c files.c image.c inputs.c inspect.c json.c labels.c main.c npy.c options.c outputs.c
    picture.c profile.c run.c session.c tensor.c text.c timing.c)
set_target_properties(pinnace_command PROPERTIES OUTPUT_NAME pinnace)
target_link_libraries(pinnace_command
    PRIVATE pinnace_static ${STB_LIBRARY} ${YUV_LIBRARY} ${CJSON_LIBRARY} m)
