lockstep_benchmark(sampling USES mcmc parallel stan)
