lockstep_test(backend USES backend parallel)
