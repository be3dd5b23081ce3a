lockstep_test(compiler USES compiler)
