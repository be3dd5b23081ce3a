lockstep_component(mcmc USES core linalg optimise parallel serialisation simd target LIBRARIES Eigen3::Eigen hwy::hwy)
lockstep_interleave(proposals/flow_simd.cpp kernels/accept_simd.cpp)
