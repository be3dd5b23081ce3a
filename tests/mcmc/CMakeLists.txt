lockstep_test(mcmc USES mcmc core driver optimise simd target LIBRARIES GTest::gmock)
set_source_files_properties(allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
