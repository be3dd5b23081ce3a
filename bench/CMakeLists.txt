find_package(benchmark REQUIRED)
lockstep_add_subdirectories(.)
