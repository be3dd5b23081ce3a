# How a directory becomes a target. Each component of engine/ is one library, and each directory of tests/ one program.

# Include paths, warnings and floating-point rules common to all of our code.
function(lockstep_configure target)
  target_include_directories(${target} PRIVATE ${lockstep_SOURCE_DIR}/engine ${lockstep_SOURCE_DIR}/engine/include)
  target_compile_definitions(${target} PRIVATE LOCKSTEP_VERSION="${lockstep_VERSION}")
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers -Wno-psabi
                         -fno-math-errno -fno-semantic-interposition
                         # GCC 12 reports these inside the standard library's strings (GCC bug 105651).
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                         # A parent project with no build type must still get a fast engine.
                         $<$<CONFIG:>:-O2>
                         $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# Adds every directory below `parent` that has a CMakeLists.txt.
function(lockstep_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH directory)
    add_subdirectory(${directory})
  endforeach()
endfunction()

# The sources below the current directory. Highway compiles a *_simd.cpp once for each instruction set by including
# it again, so such a file must stay a translation unit of its own. Doubles gain nothing from the sets left out.
function(lockstep_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB_RECURSE dispatched *_simd.cpp)
  set_source_files_properties(${dispatched} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS
                              "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)"
                              COMPILE_FLAGS "${LOCKSTEP_SIMD_OPTIMISATION}")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# On x86, GCC interleaves a block's registers through a long chain of operations, such as exp, only if asked to. It is
# not asked everywhere, since the loops of the diagnostics lose by it.
function(lockstep_interleave)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS
                              "$<$<CXX_COMPILER_ID:GNU>:-fpeel-loops;-fschedule-insns>")
endfunction()

# Fails the build of `target` if a file below the current directory includes a header of a component that is not in
# `components`, or of a library that is not in `libraries`.
function(lockstep_check_includes target components libraries)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.hpp)
  list(TRANSFORM components REPLACE ".+" "$<TARGET_PROPERTY:\\0,SOURCE_DIR>")
  string(GENEX_STRIP "${libraries}" libraries)
  set(script ${lockstep_SOURCE_DIR}/cmake/check_includes.cmake)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/includes.checked)
  add_custom_command(OUTPUT ${stamp} DEPENDS ${files} ${script} CMakeLists.txt VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DINCLUDE_ROOT=${lockstep_SOURCE_DIR}/engine
                             -DCOMPONENT_DIRECTORY=${CMAKE_CURRENT_SOURCE_DIR} "-DUSED_DIRECTORIES=${components}"
                             "-DLIBRARIES=${libraries}" -P ${script}
                     COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
                     COMMENT "Checking the includes of ${target}")
  # A target of its own, since a command of `target` would wait until all of its dependencies are linked.
  add_custom_target(${target}_includes DEPENDS ${stamp})
  add_dependencies(${target} ${target}_includes)
endfunction()

# lockstep_component(NAME [USES components...] [LIBRARIES targets...]) makes the library lockstep_NAME.
function(lockstep_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  lockstep_sources(sources)
  add_library(lockstep_${name} STATIC ${sources})
  lockstep_configure(lockstep_${name})
  list(TRANSFORM arg_USES PREPEND lockstep_)
  target_link_libraries(lockstep_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
  lockstep_check_includes(lockstep_${name} "${arg_USES}" "${arg_LIBRARIES}")
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_COMPONENTS lockstep_${name})
endfunction()

# lockstep_test(NAME [USES components...] [LIBRARIES targets...]) makes the GoogleTest program test_NAME.
function(lockstep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  lockstep_sources(sources)
  add_executable(test_${name} ${sources})
  lockstep_configure(test_${name})
  list(TRANSFORM arg_USES PREPEND lockstep_)
  target_link_libraries(test_${name} PRIVATE ${arg_USES} ${arg_LIBRARIES} GTest::gtest_main)
  target_include_directories(test_${name} PRIVATE ${lockstep_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE LOCKSTEP_SOURCE_DIR="${lockstep_SOURCE_DIR}")
  target_compile_options(test_${name} PRIVATE ${LOCKSTEP_TEST_OPTIMISATION})
  gtest_discover_tests(test_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

# lockstep_benchmark(NAME [USES components...] [LIBRARIES targets...]) makes the Google Benchmark program bench_NAME.
function(lockstep_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  lockstep_sources(sources)
  add_executable(bench_${name} ${sources})
  lockstep_configure(bench_${name})
  list(TRANSFORM arg_USES PREPEND lockstep_)
  target_link_libraries(bench_${name} PRIVATE ${arg_USES} ${arg_LIBRARIES} benchmark::benchmark_main)
  target_compile_definitions(bench_${name} PRIVATE LOCKSTEP_SOURCE_DIR="${lockstep_SOURCE_DIR}")
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${lockstep_BINARY_DIR}/bench/bin)
endfunction()
