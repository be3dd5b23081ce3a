lockstep_component(optimise USES core linalg simd target LIBRARIES Eigen3::Eigen)
