find_package(CLI11 REQUIRED)
lockstep_sources(sources)
add_executable(lockstep_cli ${sources})
lockstep_configure(lockstep_cli)
target_include_directories(lockstep_cli PRIVATE .)
get_property(components GLOBAL PROPERTY LOCKSTEP_COMPONENTS)
target_link_libraries(lockstep_cli PRIVATE ${components} CLI11::CLI11)
set_target_properties(lockstep_cli PROPERTIES OUTPUT_NAME lockstep RUNTIME_OUTPUT_DIRECTORY ${lockstep_BINARY_DIR}/bin)
set_target_properties(lockstep_cli PROPERTIES LOCKSTEP_STATIC_HDF5 ON)
# The program is linked at a fixed address, since relocating LLVM's tables takes 2 ms of every start.
target_link_options(lockstep_cli PRIVATE LINKER:--as-needed -no-pie LINKER:-z,now
                    LINKER:--export-dynamic-symbol=_ZN3hwy8platform15TimerResolutionEv) # see startup.cpp
include(CheckLinkerFlag)
set(defer_llvm LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/defer_llvm.ld)
check_linker_flag(CXX ${defer_llvm} LOCKSTEP_LINKER_INSERTS_SECTIONS)
target_link_options(lockstep_cli PRIVATE $<$<BOOL:${LOCKSTEP_LINKER_INSERTS_SECTIONS}>:${defer_llvm}>)
if(TARGET lockstep_mpi)
  add_dependencies(lockstep_cli lockstep_mpi)
  # The search path of the MPI module.
  include(GNUInstallDirs)
  set_target_properties(lockstep_cli PROPERTIES BUILD_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR}
                                                INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
endif()
# CLI11 takes long to compile at higher optimisation levels.
set_source_files_properties(command_parser.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)
