// Composition of a flow's layers. The layers' arithmetic is in flow_simd.cpp.
#include "mcmc/proposals/flow.hpp"

#include <cmath>
#include <utility>

#include "mcmc/checkpoint.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

PiecewiseLinearMap PiecewiseLinearMap::from_knots(std::vector<double> inputs, std::vector<double> outputs) {
  PiecewiseLinearMap map{std::move(inputs), std::move(outputs)};
  for (std::size_t k = 0; k + 1 < map.inputs.size(); ++k) {
    map.slopes.push_back((map.outputs[k + 1] - map.outputs[k]) / (map.inputs[k + 1] - map.inputs[k]));
    map.log_slopes.push_back(std::log(map.slopes.back()));
  }
  return map;
}

simd::Lanes NormalisingFlow::apply_inverse(simd::Lanes* point, ProposalScratch& scratch) const {
  simd::Lanes log_jacobian{};
  if (is_identity()) return log_jacobian;
  simd::add_offsets(point, -1, mean, scratch.offset.data());
  scale.inverse_factor.apply(scratch.offset.data(), point);
  for (const FlowLayer& layer : layers) layer.apply_inverse(point, &log_jacobian, 1);
  return log_jacobian;
}

void NormalisingFlow::apply_forward(simd::Lanes* points, simd::Lanes* log_jacobians, std::size_t point_count,
                                    ProposalScratch& scratch) const {
  if (is_identity()) return;
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer)
    layer->apply_forward(points, log_jacobians, point_count);
  const std::size_t d = mean.size();
  for (std::size_t n = 0; n < point_count; ++n) scale.covariance_factor.apply(points + n * d, &scratch.batch[n * d]);
  for (std::size_t n = 0; n < point_count; ++n) simd::add_offsets(&scratch.batch[n * d], 1, mean, points + n * d);
}

double NormalisingFlow::get_work() const {
  // A layer searches the pivot's knots, and takes an exponential and two quadratics for each coordinate.
  constexpr double kWorkPerLayer = 200;
  constexpr double kWorkPerCoordinate = 25;
  if (is_identity()) return 0;
  const double layer_work = kWorkPerLayer + kWorkPerCoordinate * static_cast<double>(mean.size());
  return scale.covariance_factor.estimate_work() + static_cast<double>(layers.size()) * layer_work;
}

void PiecewiseLinearMap::visit_fields(serialisation::Archive& archive) {
  archive.field("inputs", inputs);
  archive.field("outputs", outputs);
  archive.field("slopes", slopes);
  archive.field("log_slopes", log_slopes);
}

void FlowLayer::visit_fields(serialisation::Archive& archive) {
  archive.field("householder_vector", householder_vector);
  archive.field("pivot_index", pivot_index);
  archive.field("to_normal", to_normal);
  archive.field("from_normal", from_normal);
  archive.field("shift_coefficients", shift_coefficients);
  archive.field("log_scale_coefficients", log_scale_coefficients);
  archive.field("log_det_coefficients", log_det_coefficients);
}

void NormalisingFlow::visit_fields(serialisation::Archive& archive) {
  archive.field("mean", mean);
  archive.field("scale", scale);
  archive.field("layers", layers);
}

}  // namespace lockstep::mcmc
