lockstep_test(serialisation USES serialisation LIBRARIES GTest::gmock)
