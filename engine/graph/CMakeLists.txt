lockstep_component(graph USES core simd LIBRARIES Boost::headers)
# An operation without a derivative or an evaluator fails the build, whatever LOCKSTEP_WERROR is.
target_compile_options(lockstep_graph PRIVATE -Werror=switch -Werror=switch-enum)
