lockstep_component(throughput USES core driver model parallel simd target)
