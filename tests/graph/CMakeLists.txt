lockstep_test(graph USES graph)
