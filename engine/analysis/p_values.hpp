// The p-values of a data set, by simulating data sets at its mode and refitting them, one in each lane.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analysis/points.hpp"
#include "lockstep/analysis.hpp"

namespace lockstep::analysis {

/// The observations are inputs of its kernels, so it is compiled once for any number of data sets.
class FitTest {
 public:
  /// `model` and `observations` must outlive it.
  FitTest(const Model& model, const model::Observations& observations, const Split& split);

  /// Each refit starts at `mode` and at one of `initial_points`, which are posterior draws.
  GoodnessOfFit compute_p_values(std::span<const double> data, std::span<const double> mode,
                                 const Points& initial_points, const AnalysisOptions& options) const;

 private:
  struct Replicates {
    std::vector<double> log_likelihoods;
    /// The unconstrained mode of each. Empty unless they were refitted.
    Points modes;
  };
  /// Refits the replicates unless `initial_points` is null.
  Replicates simulate(std::size_t count, std::span<const double> mode, const Points* initial_points,
                      std::uint64_t seed) const;

  const model::Observations& observations_;
  std::size_t dimension_;
  std::unique_ptr<target::Target> likelihood_;
  std::unique_ptr<target::Target> posterior_;
  std::unique_ptr<model::Map> constrain_;
};

/// `goodness_of_fit` without the issues that the evidence has too. `options` must be resolved for `run`.
GoodnessOfFit test_fit(const Model& model, const Run& run, const model::Observations& observations,
                       const AnalysisOptions& options);

}  // namespace lockstep::analysis
