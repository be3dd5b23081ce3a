lockstep_component(analysis USES core diagnostics driver format linalg math model optimise parallel simd storage target
                   LIBRARIES Eigen3::Eigen)
