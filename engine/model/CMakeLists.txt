lockstep_component(model USES backend core data graph math parallel simd target)
