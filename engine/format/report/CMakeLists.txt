lockstep_component(report USES analysis core diagnostics format model storage)
