add_executable(probe probe.cpp)
lockstep_configure(probe)
target_link_libraries(probe PRIVATE lockstep_stan lockstep_parallel)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${lockstep_BINARY_DIR}/bench/bin)
