lockstep_benchmark(diagnostics USES data format)
target_include_directories(bench_diagnostics PRIVATE ${lockstep_SOURCE_DIR}/tests)
