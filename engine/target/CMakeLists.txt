lockstep_component(target USES simd)
