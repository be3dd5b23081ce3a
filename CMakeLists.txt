cmake_minimum_required(VERSION 3.25)
project(lockstep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "MCMC with one chain in each SIMD lane")

option(LOCKSTEP_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat compiler warnings as errors" OFF)
option(LOCKSTEP_MPI "Spread chains over MPI ranks" OFF)
# With sanitizers, Clang takes over five minutes to optimise one *_simd.cpp.
set(LOCKSTEP_SIMD_OPTIMISATION "" CACHE STRING "Overrides the optimisation flag of the *_simd.cpp sources")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

include(cmake/dependencies.cmake)
include(cmake/components.cmake)

add_subdirectory(engine)
lockstep_add_subdirectories(apps)
include(cmake/package.cmake)
if(LOCKSTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(LOCKSTEP_BENCHMARKS)
  add_subdirectory(bench)
endif()
