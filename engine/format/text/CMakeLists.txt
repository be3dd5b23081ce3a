lockstep_component(format USES core diagnostics LIBRARIES Boost::headers lockstep_rapidjson)
