lockstep_component(diagnostics USES core parallel LIBRARIES hwy::hwy hwy::hwy_contrib Eigen3::Eigen Boost::headers)
# For `#pragma omp simd` only: it links no OpenMP runtime.
target_compile_options(lockstep_diagnostics PUBLIC -fopenmp-simd $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
