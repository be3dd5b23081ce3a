lockstep_component(compiler USES core graph linalg simd)
# An operation without a cost fails the build, whatever LOCKSTEP_WERROR is.
target_compile_options(lockstep_compiler PRIVATE -Werror=switch -Werror=switch-enum)
