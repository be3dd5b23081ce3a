lockstep_test(linalg USES core linalg)
