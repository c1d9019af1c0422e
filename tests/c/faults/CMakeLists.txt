set(demo_model ${PROJECT_SOURCE_DIR}/examples/demo/digits.tflite)

function(add_fault_test name)
    add_executable(test_${name} ${ARGN})
    target_include_directories(test_${name} PRIVATE ..)
    target_compile_definitions(test_${name} PRIVATE DEMO_MODEL="${demo_model}")
    target_link_libraries(test_${name} PRIVATE test_support)
    set_target_properties(test_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

add_fault_test(interruptions signals.c)

add_fault_test(disk disk.c)
wrap(test_disk fwrite flock)

if(TARGET test_fork)
    wrap(test_fork pthread_mutex_lock)
endif()

add_fault_test(unloading unloading.c)
add_dependencies(test_unloading pinnace example_backend)
target_compile_definitions(test_unloading PRIVATE
    LIBRARY="$<TARGET_FILE:pinnace>" PLUGIN="$<TARGET_FILE:example_backend>")

add_fault_test(soak soak/actors.c soak/soak.c soak/tickets.c soak/workloads.c)
# Sanitizers and emulators have locks of their own that a fork can leave held.
if(NOT PINNACE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    target_compile_definitions(test_soak PRIVATE MAY_FORK)
endif()

# Refusing each of an arena's allocations is slow under ThreadSanitizer or an emulator, and would
# show nothing new there.
set(refuses_arenas 1)
if(PINNACE_SANITIZE MATCHES "thread" OR CMAKE_CROSSCOMPILING)
    set(refuses_arenas 0)
endif()

# tests/python/test_shortages.py gives it further models.
add_fault_test(model_files model_files.c)
set_tests_properties(model_files PROPERTIES ENVIRONMENT MODELS=${demo_model})

foreach(program test_allocation test_model_files)
    target_compile_definitions(${program} PRIVATE REFUSES_ARENAS=${refuses_arenas})
    target_sources(${program} PRIVATE shortage.c)
    target_include_directories(${program} PRIVATE ..)
    wrap(${program} pnn_arena_allocate pnn_arena_copy pnn_arena_text pnn_arena_grow pnn_arena_move
         open fopen fdopen fcntl eventfd timerfd_create epoll_create1 epoll_ctl mkdir rename
         ftruncate flock mlock mmap munmap pthread_create pthread_join)
endforeach()
