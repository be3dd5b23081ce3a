lockstep_component(storage USES core data hdf5 parallel serialisation simd LIBRARIES ZLIB::ZLIB)
