lockstep_component(math USES core data graph linalg simd LIBRARIES Eigen3::Eigen Boost::headers hwy::hwy)
