lockstep_benchmark(storage USES storage)
