// The fields that both kinds of checkpoint contain.
#include "mcmc/checkpoint.hpp"

#include <fmt/core.h>

#include "mcmc/sampler.hpp"

namespace lockstep::serialisation {

void visit_fields(Archive& archive, optimise::LinearMap& map) {
  archive.field("dimension", map.dimension);
  archive.field("dense", map.dense);
  archive.field("is_lower_triangular", map.is_lower_triangular);
  archive.field("diagonal", map.diagonal);
  archive.field("left", map.left);
  archive.field("right", map.right);
}

void visit_fields(Archive& archive, optimise::Metric& metric) {
  archive.field("covariance_factor", metric.covariance_factor);
  archive.field("inverse_factor", metric.inverse_factor);
  archive.field("covariance", metric.covariance);
  archive.field("standard_deviations", metric.standard_deviations);
  archive.field("log_det_factor", metric.log_det_factor);
}

void visit_fields(Archive& archive, target::GaussianSite& site) {
  archive.field("precision", site.precision);
  archive.field("slope", site.slope);
}

}  // namespace lockstep::serialisation

namespace lockstep::mcmc {

bool can_restore(std::span<const std::byte> checkpoint) {
  return has_format(checkpoint, kWarmupCheckpoint) || has_format(checkpoint, kSamplerCheckpoint);
}

void visit_report(serialisation::Archive& archive, SamplerReport& report) {
  archive.field("report", report);
  archive.field("history", report.history);
}

void visit_dimension(serialisation::Archive& archive, std::size_t model_dimension) {
  std::size_t stored_dimension = model_dimension;
  archive.field("dimension", stored_dimension);
  if (stored_dimension == model_dimension) return;
  throw Error(fmt::format("the sampler's checkpoint has {} unconstrained parameters, but the model has {}",
                          stored_dimension, model_dimension));
}

}  // namespace lockstep::mcmc
