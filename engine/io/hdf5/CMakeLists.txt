# Debian's shared HDF5 loads some thirty libraries for its S3 driver, which takes longer than sampling a small model.
# A target with the property LOCKSTEP_STATIC_HDF5 therefore links the static library, if there is one.
set(archive)
if(HDF5_C_LIBRARY_hdf5 MATCHES "^(.*)\\.so$")
  foreach(library ${CMAKE_MATCH_1}.a ${HDF5_C_LIBRARY_sz} ${HDF5_C_LIBRARY_z})
    if(EXISTS ${CMAKE_MATCH_1}.a)
      list(APPEND archive "$<BUILD_INTERFACE:$<$<BOOL:$<TARGET_PROPERTY:LOCKSTEP_STATIC_HDF5>>:${library}>>")
    endif()
  endforeach()
endif()
lockstep_component(hdf5 USES core LIBRARIES ${archive} hdf5::hdf5)
