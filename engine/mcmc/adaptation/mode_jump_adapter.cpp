// Estimation of the modes from the search's approximations, and then from draws.
#include "mcmc/adaptation/mode_jump_adapter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mcmc/adaptation/mixture_fit.hpp"

namespace lockstep::mcmc {
namespace {

/// Extrapolates the sum of `responsibilities` from the later half of the window, where chains have had time to leave.
double estimate_draw_count(const simd::LaneVector& responsibilities) {
  double draw_count = 0;
  for (std::size_t f = responsibilities.size() / 2; f < responsibilities.size(); ++f)
    draw_count += 2 * simd::sum(responsibilities[f]);
  return draw_count;
}

/// Subtracts `mean` from the points for which the mode has most of the responsibility.
void subtract_mode_mean(const std::vector<double>& mean, const simd::LaneVector& responsibilities,
                        SampleMatrix& points) {
  const simd::LaneVector mean_lanes = simd::broadcast(mean);
  for (std::size_t f = 0; f < points.get_frame_count(); ++f) {
    const simd::Lanes factor =
        simd::map([](double responsibility) { return responsibility > 0.5 ? -1.0 : 0.0; }, responsibilities[f]);
    simd::add_scaled(points[f], factor, mean_lanes.data(), points[f], points.dimension);
  }
}

}  // namespace

ModeJumpAdapter::ModeJumpAdapter(std::span<const optimise::NormalApproximation> modes) {
  for (const optimise::NormalApproximation& mode : modes) {
    const double log_ratio =
        std::max(mode.get_log_mass() - modes.front().get_log_mass(), kOptions.min_initial_log_mass_ratio);
    modes_.components.push_back({std::exp(log_ratio), mode.centre, mode.metric});
  }
  modes_.normalise();
  for (MixtureComponent& mode : modes_.components) {
    masses_.push_back(mode.weight);
    mode.weight += kOptions.uniform_weight / static_cast<double>(modes_.size());
  }
  modes_.normalise();
}

SampleMatrix ModeJumpAdapter::refit_modes(const SampleMatrix& draws, const MetricFit& fit_metric) {
  const std::vector<simd::LaneVector> responsibilities = compute_responsibilities(modes_, draws);
  const double min_draw_count =
      kOptions.min_draw_count + kOptions.min_draws_per_dimension * static_cast<double>(draws.dimension);
  SampleMatrix offsets = draws;
  std::vector<MixtureComponent> kept_modes;
  std::vector<double> kept_masses;
  for (std::size_t k = 0; k < modes_.size(); ++k) {
    MixtureComponent mode = modes_.components[k];
    const double draw_count = estimate_draw_count(responsibilities[k]);
    if (draw_count > min_draw_count) {
      mode.mean = CentredSample(draws, responsibilities[k]).mean;
      mode.scale = fit_metric(responsibilities[k], mode.scale);
    }
    subtract_mode_mean(mode.mean, responsibilities[k], offsets);
    const double mass =
        (draw_count + kOptions.prior_draw_count * masses_[k]) / (draws.get_point_count() + kOptions.prior_draw_count);
    if (mass < kOptions.min_mass) continue;
    mode.weight = mass + kOptions.uniform_weight / static_cast<double>(modes_.size());
    kept_modes.push_back(std::move(mode));
    kept_masses.push_back(mass);
  }
  modes_.components = std::move(kept_modes);
  modes_.normalise();
  masses_ = std::move(kept_masses);
  return offsets;
}

void ModeJumpAdapter::visit_fields(serialisation::Archive& archive) {
  archive.field("modes", modes_);
  archive.field("masses", masses_);
  archive.require(masses_.size() == modes_.size());
}

}  // namespace lockstep::mcmc
