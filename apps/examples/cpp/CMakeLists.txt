# A stand-alone project: copy this directory to start a new one.
cmake_minimum_required(VERSION 3.25)
project(lockstep_examples LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(LOCKSTEP_GIT_URL "" CACHE STRING "Where to fetch Lockstep from. Empty to use the installed one.")
set(LOCKSTEP_GIT_TAG main CACHE STRING "The commit to fetch")
if(LOCKSTEP_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(lockstep GIT_REPOSITORY ${LOCKSTEP_GIT_URL} GIT_TAG ${LOCKSTEP_GIT_TAG})
  FetchContent_MakeAvailable(lockstep)
else()
  find_package(lockstep 0.1 REQUIRED)
endif()

foreach(example IN ITEMS polynomial simulator gaussian)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE lockstep::lockstep)
endforeach()
