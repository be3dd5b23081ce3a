lockstep_component(data USES core hdf5 LIBRARIES lockstep_rapidjson)
