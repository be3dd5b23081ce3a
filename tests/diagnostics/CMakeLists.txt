lockstep_test(diagnostics USES core diagnostics format LIBRARIES GTest::gmock)
