# LLVM is linked statically: loading its shared library takes longer than sampling a small model.
llvm_map_components_to_libnames(llvm_libraries irreader nativecodegen runtimedyld)
lockstep_component(backend USES compiler core graph parallel simd LIBRARIES hwy::hwy ${llvm_libraries} ${CMAKE_DL_LIBS})
target_include_directories(lockstep_backend SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# An operation without an emitter or an opcode fails the build, whatever LOCKSTEP_WERROR is.
target_compile_options(lockstep_backend PRIVATE -Werror=switch -Werror=switch-enum)
lockstep_interleave(interpreter_simd.cpp tiles_simd.cpp)
# linker.cpp derives from a class of LLVM, so it must match LLVM's choice of run-time type information.
set_source_files_properties(linker.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS $<IF:$<BOOL:${LLVM_ENABLE_RTTI}>,-frtti,-fno-rtti>)
