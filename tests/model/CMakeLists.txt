lockstep_test(model USES model driver LIBRARIES Eigen3::Eigen)
