lockstep_component(driver USES backend core format mcmc model parallel serialisation simd stan storage target
                   LIBRARIES ${CMAKE_DL_LIBS})
