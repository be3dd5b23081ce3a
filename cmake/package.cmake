# The library that users link, lockstep::lockstep, and its installation, package config and Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
option(LOCKSTEP_INSTALL "Install the program and the library" ${PROJECT_IS_TOP_LEVEL})

# All components in one shared library. It exports only our own symbols, so a program needs none of our dependencies
# to link, and may bring its own LLVM.
get_property(components GLOBAL PROPERTY LOCKSTEP_COMPONENTS)
list(TRANSFORM components REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(lockstep SHARED ${objects})
add_library(lockstep::lockstep ALIAS lockstep)
target_compile_features(lockstep PUBLIC cxx_std_20)
target_include_directories(lockstep INTERFACE $<BUILD_INTERFACE:${lockstep_SOURCE_DIR}/engine/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(lockstep PUBLIC Eigen3::Eigen PRIVATE ${components})
if(LINUX)
  target_link_options(lockstep PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
                      LINKER:-Bsymbolic-functions LINKER:--gc-sections LINKER:--as-needed)
endif()
set_target_properties(lockstep PROPERTIES LINKER_LANGUAGE CXX VERSION ${lockstep_VERSION}
                      SOVERSION ${lockstep_VERSION_MAJOR}.${lockstep_VERSION_MINOR})

if(NOT LOCKSTEP_INSTALL)
  set_target_properties(lockstep_cli PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/lockstep)
# To rewrite a search path on installing, CMake pads it with an empty entry, which the loader takes for the current
# directory. So the build has the final path already.
set_target_properties(lockstep lockstep_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS lockstep_cli)
install(TARGETS lockstep EXPORT lockstep-targets)
install(EXPORT lockstep-targets NAMESPACE lockstep:: DESTINATION ${config_directory})
install(DIRECTORY engine/include/lockstep TYPE INCLUDE)
install(DIRECTORY apps/examples docs DESTINATION ${CMAKE_INSTALL_DATADIR}/lockstep)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/lockstep)
write_basic_package_version_file(lockstep-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/lockstep-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/lockstep-config-version.cmake
        DESTINATION ${config_directory})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Lockstep project")
  set(CPACK_PACKAGE_DESCRIPTION "Samples Stan programs and C++ models, and analyses the draws.
This package holds the program, the C++ library and the manual.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeigen3-dev (>= 3.4)")
  include(CPack)
endif()
