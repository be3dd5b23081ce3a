lockstep_benchmark(analysis USES analysis driver stan)
target_include_directories(bench_analysis PRIVATE ${lockstep_SOURCE_DIR}/tests)
