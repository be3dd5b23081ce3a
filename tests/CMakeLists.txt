find_package(GTest REQUIRED)
include(GoogleTest)
set(LOCKSTEP_TEST_OPTIMISATION -O1 CACHE STRING "The optimisation flag of the tests' own sources")
lockstep_add_subdirectories(.)
