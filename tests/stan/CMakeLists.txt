lockstep_test(stan USES stan)
