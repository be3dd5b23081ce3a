lockstep_component(linalg LIBRARIES Eigen3::Eigen)
