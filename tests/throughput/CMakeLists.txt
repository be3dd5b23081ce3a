lockstep_test(throughput USES throughput stan)
