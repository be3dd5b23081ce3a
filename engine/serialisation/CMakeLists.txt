# The name of msgpack-cxx's CMake package differs between its versions, and the library consists of headers only.
find_path(MSGPACK_INCLUDE_DIR msgpack/unpack.hpp REQUIRED)
lockstep_component(serialisation USES core simd LIBRARIES lockstep_rapidjson)
target_include_directories(lockstep_serialisation SYSTEM PRIVATE ${MSGPACK_INCLUDE_DIR})
target_compile_definitions(lockstep_serialisation PRIVATE MSGPACK_NO_BOOST)
