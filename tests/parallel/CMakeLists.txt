lockstep_test(parallel USES parallel)
