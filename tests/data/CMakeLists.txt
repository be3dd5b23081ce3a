lockstep_test(data USES data LIBRARIES GTest::gmock hdf5::hdf5_hl)
