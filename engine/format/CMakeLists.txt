lockstep_add_subdirectories(.)
