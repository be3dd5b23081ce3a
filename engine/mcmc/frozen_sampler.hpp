// The result of warm-up: kernels with fixed parameters, and the chains that they advance.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mcmc/kernels/schedule.hpp"

namespace lockstep::mcmc {

struct FrozenSampler {
  std::size_t dimension = 0;
  /// The sites of the parameterisation.
  std::vector<target::GaussianSite> sites;
  optimise::Metric metric;
  Schedule schedule;
  std::size_t chain_count = 0;
  std::vector<ScheduledBlock> blocks;
  /// The mean counted work of one step of one chain.
  double work_per_step = 1;
  SamplerReport report;

  /// Decodes the result of `Sampler::save`. Throws Error if it is damaged, or its dimension is not `model_dimension`.
  static FrozenSampler decode(std::span<const std::byte> checkpoint, std::size_t model_dimension);
  void visit_fields(serialisation::Archive& archive);
};

}  // namespace lockstep::mcmc
