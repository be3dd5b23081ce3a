lockstep_component(stan USES core data graph linalg math model LIBRARIES Eigen3::Eigen)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES "-fsanitize=address")
  target_compile_definitions(lockstep_stan PRIVATE LOCKSTEP_ADDRESS_SANITIZER)
endif()
