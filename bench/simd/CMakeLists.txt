lockstep_benchmark(simd USES simd)
