// The normal quantile function, and its values at all the ranks of a sample.
#include "diagnostics/normal_scores.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "diagnostics/large_vector.hpp"

namespace lockstep::diagnostics {

double compute_normal_quantile(double probability) {
  using boost::math::policies::promote_double;
  return -std::numbers::sqrt2 *
         boost::math::erfc_inv(2 * probability, boost::math::policies::make_policy(promote_double<false>()));
}

// From an exact score z, the next scores follow by the quantile function's Taylor series in w = Δp / φ(z):
// z + w + z w²/2 + (1 + 2z²) w³/6 + z (7 + 6z²) w⁴/24. While w (1 + |z|) < 0.01 its error is under 1e-10.
NormalScores::NormalScores(std::size_t size) {
  constexpr double kMaxScaledStep = 0.01;
  resize_large(scores_, size == 0 ? 0 : 2 * size - 1);
  const double probability_step = 0.5 / (static_cast<double>(size) + 0.25);
  for (std::size_t i = 0; i < size;) {
    const double z = compute_normal_quantile((static_cast<double>(i) + 1.25) * probability_step);
    const double w_step = probability_step * std::sqrt(2 * std::numbers::pi) * std::exp(z * z / 2);
    const double max_w = kMaxScaledStep / (1 + std::abs(z));
    const double cubic = (1 + 2 * z * z) / 6;
    const double quartic = z * (7 + 6 * z * z) / 24;
    for (double w = 0; w < max_w && i < size; w += w_step, ++i) {
      scores_[i] = z + w * (1 + w * (z / 2 + w * (cubic + w * quartic)));
      scores_[scores_.size() - 1 - i] = -scores_[i];
    }
  }
}

}  // namespace lockstep::diagnostics
