// The curvatures are the diagonal of the Hessian by Hutchinson's estimator: all coordinates are perturbed at once.
#include "mcmc/adaptation/gaussian_sites.hpp"

#include <cmath>
#include <memory>

#include "core/cancellation.hpp"

namespace lockstep::mcmc {

std::vector<target::GaussianSite> estimate_gaussian_sites(const target::Hierarchy::GroupLevelCoordinates& group_level,
                                                          std::span<const ScheduledBlock> blocks,
                                                          const optimise::Metric& metric, simd::Random random) {
  // With 32 chains or more, this gives at least 256 probes of each coordinate.
  constexpr std::size_t kProbeCountPerBlock = 8;
  // The finite difference, in standard deviations of the coordinate.
  constexpr double kProbeScale = 0.01;
  struct Sums {
    double position = 0;
    double gradient = 0;
    /// Of the perturbation times the decrease of the gradient, and of the squared perturbation.
    double cross_product = 0;
    double squared_perturbation = 0;
  };

  const std::size_t d = metric.get_dimension();
  const std::unique_ptr<target::Evaluator> evaluator = group_level.remaining_density->make_evaluator();
  simd::LaneVector gradient(d);
  simd::LaneVector perturbation(d);
  simd::LaneVector perturbed_gradient(d);
  std::vector<Sums> sums(d);
  for (const Block& block : blocks) {
    evaluator->evaluate(block.position.data(), nullptr, gradient.data(), simd::kAllLanes);
    for (const std::size_t i : group_level.coordinates) {
      sums[i].position += simd::sum(block.position[i]);
      sums[i].gradient += simd::sum(gradient[i]);
    }
    for (std::size_t probe = 0; probe < kProbeCountPerBlock; ++probe) {
      core::check_cancellation();
      random.draw_normal(perturbation.data(), d);
      simd::LaneVector perturbed = block.position;
      for (const std::size_t i : group_level.coordinates) {
        perturbation[i] = kProbeScale * metric.standard_deviations[i] * perturbation[i];
        perturbed[i] += perturbation[i];
      }
      evaluator->evaluate(perturbed.data(), nullptr, perturbed_gradient.data(), simd::kAllLanes);
      for (const std::size_t i : group_level.coordinates) {
        sums[i].cross_product += simd::sum(perturbation[i] * (gradient[i] - perturbed_gradient[i]));
        sums[i].squared_perturbation += simd::sum(perturbation[i] * perturbation[i]);
      }
    }
  }

  const auto chain_count = static_cast<double>(blocks.size() * simd::kLanes);
  std::vector<target::GaussianSite> sites(d);
  for (const std::size_t i : group_level.coordinates) {
    const double precision = sums[i].cross_product / sums[i].squared_perturbation;
    const double slope = (sums[i].gradient + precision * sums[i].position) / chain_count;
    if (precision > 0 && std::isfinite(slope)) sites[i] = {precision, slope};
  }
  return sites;
}

}  // namespace lockstep::mcmc
