lockstep_test(math USES stan)
