lockstep_component(parallel USES core LIBRARIES TBB::tbb)
