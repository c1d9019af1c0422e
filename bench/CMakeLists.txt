add_executable(measure_execution
    native/cancel.c native/denormals.c native/idle.c native/main.c native/memory.c
    native/one_node.c native/rebound.c native/round_trip.c native/stages.c native/start.c
    native/support.c native/throughput.c)
target_link_libraries(measure_execution PRIVATE pinnace)

add_executable(measure_nnapi native/support.c nnapi/main.c nnapi/twins.c)
target_link_libraries(measure_nnapi PRIVATE neuralnetworks pinnace m)
