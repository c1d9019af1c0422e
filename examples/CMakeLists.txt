find_library(STB_LIBRARY stb REQUIRED)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE pinnace ${STB_LIBRARY})

add_executable(custom_operator custom_operator.c)
target_link_libraries(custom_operator PRIVATE pinnace)

add_executable(streams streams/consumer.c streams/main.c streams/producer.c streams/protocol.c)
target_link_libraries(streams PRIVATE pinnace)

find_package(Threads REQUIRED)
add_executable(voices voices.c)
target_link_libraries(voices PRIVATE pinnace Threads::Threads)

if(PINNACE_MEDIA)
    add_executable(detect detect.c)
    target_link_libraries(detect PRIVATE pinnace_media m)
endif()

add_subdirectory(backend)
