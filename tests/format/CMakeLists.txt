lockstep_test(format USES format LIBRARIES GTest::gmock lockstep_rapidjson)
