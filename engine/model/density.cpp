// The density and its gradient at one named point.
#include <algorithm>
#include <cmath>

#include "model/model_core.hpp"

namespace lockstep {
namespace {

double evaluate_first_lane(const target::Target& target, const simd::LaneVector& position,
                           simd::Lanes* gradient = nullptr) {
  simd::Lanes value;
  target.make_evaluator()->evaluate(position.data(), &value, gradient, 1);
  return value[0];
}

}  // namespace

Density density(const Model& model, const Data& point) {
  const model::ModelCore& core = model.get_core();
  const target::Target& target = core.get_target();
  const std::vector<double> coordinates = core.unconstrain(point);
  simd::LaneVector position;
  for (const double x : coordinates) position.push_back(simd::broadcast(x));

  Density result;
  simd::LaneVector gradient(target.get_traits().has_gradient ? position.size() : 0);
  const double total = evaluate_first_lane(target, position, gradient.empty() ? nullptr : gradient.data());
  result.log_jacobian = evaluate_first_lane(*core.make_density({.prior = false, .likelihood = false}), position);
  // On a bound the log Jacobian is -inf, so the density is evaluated without it.
  result.log_density = std::isfinite(result.log_jacobian)
                           ? total - result.log_jacobian
                           : evaluate_first_lane(*core.make_density({.jacobian = false}), position);
  for (const simd::Lanes& derivative : gradient)
    result.gradient.push_back(std::isfinite(total) ? derivative[0] : std::nan(""));
  for (std::size_t i = 0; i < position.size(); ++i) result.coordinates.push_back(target.get_coordinate_name(i));
  if (std::isnan(result.log_density)) result.log_density = std::nan("");  // Clears the sign bit.
  if (!std::isfinite(result.log_density)) result.problem = target.explain_non_finite_density(coordinates);
  return result;
}

}  // namespace lockstep
