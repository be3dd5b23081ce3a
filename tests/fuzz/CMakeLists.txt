# libFuzzer programs, for a Clang build with -fsanitize=fuzzer-no-link, which tests/fuzz/run configures.
if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  return()
endif()
foreach(format IN ITEMS stan table json r_dump hdf5)
  add_executable(fuzz_${format} fuzz_${format}.cpp)
  lockstep_configure(fuzz_${format})
  target_link_libraries(fuzz_${format} PRIVATE $<IF:$<STREQUAL:${format},stan>,lockstep_stan,lockstep_data> -fsanitize=fuzzer)
endforeach()
