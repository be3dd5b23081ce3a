lockstep_test(storage USES format storage LIBRARIES GTest::gmock)
