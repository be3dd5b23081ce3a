lockstep_test(simd USES simd)
