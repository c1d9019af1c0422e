find_package(Threads REQUIRED)

if(PINNACE_PACKAGE_ARCHITECTURE) # Set by the toolchain files in cmake/.
    set(cmocka_root ${PROJECT_BINARY_DIR}/cmocka)
    set(CMOCKA_INCLUDE_DIR ${cmocka_root}/usr/include)
    set(CMOCKA_LIBRARY ${cmocka_root}/usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu/libcmocka.so)
    if(NOT EXISTS ${CMOCKA_LIBRARY})
        message(STATUS "Fetching cmocka for ${PINNACE_PACKAGE_ARCHITECTURE} into ${cmocka_root}")
        execute_process(
            COMMAND sh ${PROJECT_SOURCE_DIR}/cmake/fetch-cmocka.sh ${PINNACE_PACKAGE_ARCHITECTURE}
                    ${cmocka_root}
            COMMAND_ERROR_IS_FATAL ANY)
    endif()
else()
    find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
    find_library(CMOCKA_LIBRARY cmocka REQUIRED)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS c/support/*.c)
add_library(test_support OBJECT ${support_sources})
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC pinnace_static ${CMOCKA_LIBRARY} Threads::Threads m)
if(PINNACE_EMULATION AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_subdirectory(c/emulation)
endif()

# Each c/test_NAME.c is a program, and a test for ctest.
file(GLOB programs CONFIGURE_DEPENDS c/test_*.c)
list(TRANSFORM programs REPLACE ".*/test_(.*)\\.c$" "\\1")
if(PINNACE_SANITIZE OR CMAKE_CROSSCOMPILING)
    # Sanitizers and emulators make system calls and page faults of their own.
    list(REMOVE_ITEM programs real_time)
endif()
if(PINNACE_SANITIZE MATCHES "address" OR CMAKE_CROSSCOMPILING)
    # These do not support starting a thread in the child of a process that has several.
    list(REMOVE_ITEM programs fork)
endif()

foreach(name IN LISTS programs)
    add_executable(test_${name} c/test_${name}.c)
    target_link_libraries(test_${name} PRIVATE test_support)
    # They only describe their cases, so optimising them takes longer than it saves.
    target_compile_options(test_${name} PRIVATE -O0)
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                  ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()
if(CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    # This processor has no dot products, so choosing them or running one by mistake would show.
    add_test(NAME without_dot_products COMMAND test_backend)
    set_tests_properties(without_dot_products PROPERTIES ENVIRONMENT QEMU_CPU=cortex-a53)
endif()
if(TARGET test_fork)
    set_tests_properties(fork PROPERTIES ENVIRONMENT TSAN_OPTIONS=die_after_fork=0)
endif()

# Sends a program's calls of these functions, the library's among them, to its own stand-ins.
function(wrap program)
    foreach(function IN LISTS ARGN)
        target_link_options(${program} PRIVATE LINKER:--wrap=${function})
    endforeach()
endfunction()
wrap(test_syncing fstatfs ioctl msync)
wrap(test_working_memory mlock)
if(TARGET test_real_time)
    # It needs a model from the corpus, so pytest runs it.
    add_executable(real_time_silero c/real_time/silero.c)
    set_target_properties(real_time_silero PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                      ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(real_time_silero PRIVATE test_support)
    foreach(program test_real_time real_time_silero)
        target_sources(${program} PRIVATE c/real_time/watch.c)
        wrap(${program} malloc calloc aligned_alloc posix_memalign pthread_mutex_lock)
    endforeach()
endif()

target_compile_definitions(test_cold_start PRIVATE
    DEMO_MODEL="${PROJECT_SOURCE_DIR}/examples/demo/digits.tflite")

add_subdirectory(conformance)
add_subdirectory(c/faults)
add_subdirectory(fuzz)
if(TARGET opencl_backend)
    add_subdirectory(opencl)
endif()
if(PINNACE_NNAPI)
    add_subdirectory(c/nnapi)
endif()
if(PINNACE_MEDIA)
    add_subdirectory(c/media)
endif()
if(TARGET gstpinnace)
    add_subdirectory(gstreamer)
endif()
