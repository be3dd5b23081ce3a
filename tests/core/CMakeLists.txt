lockstep_test(core USES core LIBRARIES GTest::gmock)
