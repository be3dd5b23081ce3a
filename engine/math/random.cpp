// Random variates as pure functions of a key, so that they can be nodes of a graph.
#include <algorithm>
#include <bit>
#include <boost/random/binomial_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <cmath>
#include <random>

#include "graph/graph.hpp"
#include "math/family_call.hpp"

namespace lockstep::math {
namespace {

/// SplitMix64 (Steele, Lea and Flood 2014), started from the bits of a key.
class SplitMix64 {
 public:
  using result_type = std::uint64_t;
  explicit SplitMix64(std::uint64_t state) : state_(state) {}
  explicit SplitMix64(double key) : state_(std::bit_cast<std::uint64_t>(key)) {}
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  result_type operator()() {
    result_type z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  double uniform() { return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52; }

 private:
  std::uint64_t state_;
};

/// Counts are exact in a double below this.
constexpr double kMaxExactCount = 1e15;

constexpr graph::Function kHashedUniform{
    "uniform_rng", [](double seed, double counter, double) {
      return SplitMix64(SplitMix64(seed)() ^ std::bit_cast<std::uint64_t>(counter)).uniform();
    }};

constexpr graph::Function kGammaVariate{"gamma_rng", [](double key, double shape, double) {
                                          SplitMix64 stream(key);
                                          return shape > 0 && shape < kInf ? std::gamma_distribution<>(shape)(stream)
                                                                           : kNaN;
                                        }};

constexpr graph::Function kPoissonVariate{
    "poisson_rng", [](double key, double rate, double) {
      if (!(rate > 0 && rate < kMaxExactCount)) return rate == 0 ? 0 : kNaN;
      SplitMix64 stream(key);
      return static_cast<double>(boost::random::poisson_distribution<std::int64_t>(rate)(stream));
    }};

constexpr graph::Function kBinomialVariate{
    "binomial_rng", [](double key, double trial_count, double probability) {
      if (!(trial_count >= 0 && trial_count < kMaxExactCount && probability >= 0 && probability <= 1)) return kNaN;
      SplitMix64 stream(key);
      return static_cast<double>(boost::random::binomial_distribution<std::int64_t>(
          static_cast<std::int64_t>(trial_count), probability)(stream));
    }};

/// Best and Fisher (1979). At either extreme of kappa the limit is exact to rounding, and their envelope is not.
double draw_von_mises_from_key(double key, double kappa, double /*unused*/) {
  SplitMix64 stream(key);
  if (!(kappa >= 0)) return kNaN;
  constexpr double kUniformLimit = 1e-7;
  constexpr double kNormalLimit = 1e7;
  if (kappa < kUniformLimit) return kPi * (2 * stream.uniform() - 1);
  if (kappa > kNormalLimit) return std::normal_distribution<>()(stream) / std::sqrt(kappa);
  const double tau = 1 + std::hypot(1, 2 * kappa);
  const double rho = 2 * kappa * tau / ((tau + std::sqrt(2 * tau)) * tau);
  const double r = (1 + rho * rho) / (2 * rho);
  // An attempt is accepted with a probability of at least 0.65.
  constexpr int kMaxAttemptCount = 1000;
  for (int attempt = 0; attempt < kMaxAttemptCount; ++attempt) {
    const double z = std::cos(kPi * stream.uniform());
    const double f = (1 + r * z) / (r + z);
    const double c = kappa * (r - f);
    if (std::log(c / stream.uniform()) + 1 - c >= 0)
      return std::copysign(std::acos(std::clamp(f, -1.0, 1.0)), stream.uniform() - 0.5);
  }
  return kNaN;
}

constexpr graph::Function kVonMisesVariate{"von_mises_rng", draw_von_mises_from_key};

}  // namespace

Real hash_to_uniform(Real seed, Real counter) { return graph::apply(kHashedUniform, seed, counter); }

Real FamilyCall::draw_normal() {
  // Box and Muller, over half a period, where the sine's series is short and runs in lanes.
  const Real sine = sine_of_small_angle(kPi * (draw_uniform() - 0.5));
  return sqrt(2 * draw_exponential()) * sine;
}

Real FamilyCall::draw_gamma(Real shape) { return graph::apply(kGammaVariate, draw_uniform(), shape); }

Real FamilyCall::draw_log_gamma(Real shape) {
  const Real shifted_variate = draw_gamma(shape + 1);  // times U^(1 / shape), it has the given shape
  return log(shifted_variate) - draw_exponential() / shape;
}

Real FamilyCall::draw_beta(Real a, Real b) {
  const Real first = draw_log_gamma(a);
  return inv_logit(first - draw_log_gamma(b));
}

std::vector<Real> FamilyCall::draw_dirichlet(std::span<const Real> shapes) {
  std::vector<Real> logarithms;
  for (const Real shape : shapes) logarithms.push_back(draw_log_gamma(shape));
  return softmax(logarithms);
}

Real FamilyCall::draw_poisson(Real rate) { return graph::apply(kPoissonVariate, draw_uniform(), rate); }
Real FamilyCall::draw_binomial(Real trial_count, Real probability) {
  return graph::apply(kBinomialVariate, draw_uniform(), trial_count, probability);
}
Real FamilyCall::draw_von_mises(Real kappa) { return graph::apply(kVonMisesVariate, draw_uniform(), kappa); }

Real FamilyCall::draw_category(std::span<const Real> probabilities) {
  require(!probabilities.empty(), "number of categories", 0.0, "at least 1");
  const Real u = draw_uniform() * sum(probabilities);
  Real category = 1;
  Real cumulative = 0;
  for (std::size_t k = 0; k + 1 < probabilities.size(); ++k) category += u > (cumulative += probabilities[k]);
  return category;
}

}  // namespace lockstep::math
