lockstep_test(optimise USES optimise)
