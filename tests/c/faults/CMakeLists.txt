function(add_program name)
    add_executable(${name} ${ARGN})
    target_include_directories(${name} PRIVATE ..)
    target_link_libraries(${name} PRIVATE test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# The tests in Python give it further models.
add_program(test_model_files model_files.c)
add_test(NAME model_files COMMAND test_model_files)
set_tests_properties(model_files PROPERTIES
    TIMEOUT 600 ENVIRONMENT MODELS=${PROJECT_SOURCE_DIR}/examples/demo/digits.tflite)

foreach(program test_allocation test_model_files)
    target_sources(${program} PRIVATE shortage.c)
    target_include_directories(${program} PRIVATE ..)
    wrap(${program} pnn_arena_allocate pnn_arena_copy pnn_arena_text pnn_arena_grow pnn_arena_move
         open fopen fdopen fcntl eventfd timerfd_create epoll_create1 epoll_ctl mkdir rename
         ftruncate flock mlock mmap munmap pthread_create pthread_join)
endforeach()
