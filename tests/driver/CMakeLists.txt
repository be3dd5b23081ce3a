lockstep_test(driver USES driver LIBRARIES GTest::gmock)
