lockstep_component(simd LIBRARIES hwy::hwy)
lockstep_interleave(arrays_simd.cpp math_simd.cpp random_simd.cpp)
