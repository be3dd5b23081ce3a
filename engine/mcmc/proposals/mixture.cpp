// Densities of, and draws from, mixtures of Student-t distributions.
#include "mcmc/proposals/mixture.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "mcmc/checkpoint.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/math.hpp"

namespace lockstep::mcmc {
namespace {

/// std::lgamma writes to the global `signgam`, which would be a data race between threads.
double compute_log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

/// Replaces each squared distance by the log of a Student-t's density relative to its peak.
void convert_distances_to_log_densities(double degrees_of_freedom, std::size_t dimension, simd::Lanes* values,
                                        std::size_t count) {
  for (std::size_t k = 0; k < count; ++k) values[k] = 1 / degrees_of_freedom * values[k] + 1;
  simd::log(values, values, count);
  simd::scale(simd::broadcast(-(degrees_of_freedom + static_cast<double>(dimension)) / 2), values, values, count);
}

}  // namespace

void Mixture::normalise() {
  double total_weight = 0;
  for (const MixtureComponent& component : components) total_weight += component.weight;
  const auto d = static_cast<double>(components.front().mean.size());
  const double nu = degrees_of_freedom;
  const double log_constant =
      compute_log_gamma((nu + d) / 2) - compute_log_gamma(nu / 2) - d / 2 * std::log(nu * std::numbers::pi);
  for (MixtureComponent& component : components) {
    component.weight /= total_weight;
    component.log_peak_density = std::log(component.weight) + log_constant - component.scale.log_det_factor;
  }
}

simd::Lanes Mixture::compute_squared_distance(std::size_t component_index, const simd::Lanes* x,
                                              ProposalScratch& scratch) const {
  const MixtureComponent& component = components[component_index];
  simd::add_offsets(x, -1, component.mean, scratch.offset.data());
  component.scale.inverse_factor.apply(scratch.offset.data(), scratch.whitened.data());
  return simd::sum_of_squares(scratch.whitened.data(), scratch.whitened.size());
}

simd::Lanes Mixture::compute_log_density(const simd::Lanes* x, ProposalScratch& scratch,
                                         simd::Lanes* responsibilities) const {
  std::array<simd::Lanes, kMaxComponentCount> local_values;
  simd::Lanes* values = responsibilities != nullptr ? responsibilities : local_values.data();
  for (std::size_t k = 0; k < size(); ++k) values[k] = compute_squared_distance(k, x, scratch);
  return compute_log_density_from_distances(values);
}

simd::Lanes Mixture::compute_log_density_from_distances(simd::Lanes* values) const {
  // Smaller terms do not change the sum, and the bound keeps the responsibilities from underflowing.
  constexpr double kMinLogRatio = -100;
  convert_distances_to_log_densities(degrees_of_freedom, components.front().mean.size(), values, size());
  for (std::size_t k = 0; k < size(); ++k) values[k] = values[k] + components[k].log_peak_density;
  simd::Lanes largest = values[0];
  if (size() == 1) {
    values[0].fill(1);
    return largest;
  }
  for (std::size_t k = 1; k < size(); ++k) largest = simd::max(largest, values[k]);
  for (std::size_t k = 0; k < size(); ++k) values[k] = simd::max(values[k] - largest, kMinLogRatio);
  simd::exp(values, values, size());
  simd::Lanes total = values[0];
  for (std::size_t k = 1; k < size(); ++k) total += values[k];
  simd::scale(simd::broadcast(1) / total, values, values, size());
  return largest + simd::log(total);
}

void Mixture::map_to_random_component(simd::Random& random, const simd::Lanes* whitened, simd::Lanes* x,
                                      ProposalScratch& scratch) const {
  components[0].scale.covariance_factor.apply(whitened, x);
  simd::add_offsets(x, 1, components[0].mean, x);
  if (size() == 1) return;
  simd::Lanes uniform;
  random.draw_uniform(&uniform, 1);
  double cumulative_weight = components[0].weight;
  simd::Lanes* candidate = scratch.offset.data();
  for (std::size_t k = 1; k < size(); ++k) {
    const simd::Mask remaining_lanes = simd::make_mask(std::greater<>(), uniform, cumulative_weight);
    if (remaining_lanes == 0) break;
    components[k].scale.covariance_factor.apply(whitened, candidate);
    simd::add_offsets(candidate, 1, components[k].mean, candidate);
    simd::blend(remaining_lanes, candidate, x, scratch.offset.size());
    cumulative_weight += components[k].weight;
  }
}

void Mixture::draw_points(simd::Random& random, simd::Lanes* points, simd::Lanes* log_densities,
                          std::size_t point_count, ProposalScratch& scratch) const {
  // Each stage runs over the whole batch, so that the processor can overlap the points.
  const std::size_t d = scratch.offset.size();
  simd::Lanes* whitened = scratch.batch.data();
  std::array<simd::Lanes, kMaxBatchSize> radial_factors;
  random.draw_student_factors(degrees_of_freedom, radial_factors.data(), point_count);
  random.draw_normal(whitened, point_count * d);
  std::array<simd::Mask, kMaxBatchSize> failed_lanes{};
  for (std::size_t n = 0; n < point_count; ++n) failed_lanes[n] = simd::get_nan_mask(radial_factors[n]);
  simd::clamp_and_zero_nan(radial_factors.data(), std::numeric_limits<double>::max(), point_count);
  for (std::size_t n = 0; n < point_count; ++n) simd::scale(radial_factors[n], whitened + n * d, whitened + n * d, d);
  for (std::size_t n = 0; n < point_count; ++n)
    map_to_random_component(random, whitened + n * d, points + n * d, scratch);
  if (size() == 1) {
    for (std::size_t n = 0; n < point_count; ++n) log_densities[n] = simd::sum_of_squares(whitened + n * d, d);
    convert_distances_to_log_densities(degrees_of_freedom, d, log_densities, point_count);
    for (std::size_t n = 0; n < point_count; ++n) log_densities[n] = log_densities[n] + components[0].log_peak_density;
  } else {
    for (std::size_t n = 0; n < point_count; ++n) log_densities[n] = compute_log_density(points + n * d, scratch);
  }
  const simd::Lanes nan = simd::broadcast(std::numeric_limits<double>::quiet_NaN());
  for (std::size_t n = 0; n < point_count; ++n) {
    if (failed_lanes[n] != 0) simd::blend(failed_lanes[n], &nan, &log_densities[n], 1);
  }
}

double Mixture::get_density_work() const {
  // The logarithm and the exponential of one component.
  constexpr double kWorkPerComponent = 60;
  double work = 0;
  for (const MixtureComponent& component : components)
    work += kWorkPerComponent + 2 * component.scale.inverse_factor.estimate_work();
  return work;
}

void MixtureComponent::visit_fields(serialisation::Archive& archive) {
  archive.field("weight", weight);
  archive.field("mean", mean);
  archive.field("scale", scale);
  archive.field("log_peak_density", log_peak_density);
}

void Mixture::visit_fields(serialisation::Archive& archive) {
  archive.field("components", components);
  archive.field("degrees_of_freedom", degrees_of_freedom);
  archive.require(size() <= kMaxComponentCount);
}

}  // namespace lockstep::mcmc
