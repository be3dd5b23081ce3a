lockstep_component(core)
