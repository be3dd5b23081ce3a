lockstep_benchmark(model USES driver model stan LIBRARIES Eigen3::Eigen)
