lockstep_test(analysis USES analysis driver format stan LIBRARIES GTest::gmock Eigen3::Eigen Boost::headers)
