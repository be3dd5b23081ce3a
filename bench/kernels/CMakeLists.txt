# The hand-written kernels are AVX2, on glibc's vector maths.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  lockstep_benchmark(kernels USES stan mcmc LIBRARIES mvec)
  set_source_files_properties(hand_written.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              COMPILE_OPTIONS "-O3;-march=native;-mavx2;-mfma;-ffp-contract=fast")
endif()
