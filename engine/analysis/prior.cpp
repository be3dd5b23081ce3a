// A model's prior, factorised: its integral, the parameters in which it is improper, and its marginals.
#include "analysis/prior.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/bridge.hpp"
#include "analysis/section.hpp"
#include "core/cancellation.hpp"
#include "simd/random.hpp"

namespace lockstep::analysis {
namespace {

using simd::kLanes;
using simd::Lanes;
using simd::LaneVector;

constexpr std::size_t kPosteriorProbeCount = 2;

bool are_different(double a, double b) { return a != b && !(std::isnan(a) && std::isnan(b)); }

}  // namespace

bool ImproperFactor::is_same_as(const ImproperFactor& other) const {
  constexpr double kRoundingTolerance = 1e-8;
  return name == other.name && !signature.empty() &&
         std::equal(signature.begin(), signature.end(), other.signature.begin(), other.signature.end(),
                    [](double a, double b) { return std::abs(a - b) <= kRoundingTolerance * (1 + std::abs(a)); });
}

std::vector<std::string> get_names(std::span<const ImproperFactor> factors) {
  std::vector<std::string> names(factors.size());
  std::ranges::transform(factors, names.begin(), &ImproperFactor::name);
  return names;
}

Prior::Prior(const Model& model, const Points& posterior, const AnalysisOptions& options)
    : core_(model.get_core()),
      options_(options),
      initial_points_(posterior.thin(2 * kLanes)),
      summand_map_(core_.make_prior_summands(options.split)),
      summand_mapper_(summand_map_->make_mapper()),
      constrain_(make_constrain_map(core_)),
      coordinates_(model.dimension()),
      summand_coordinates_(summand_map_->get_output_count()),
      is_summand_eliminated_(summand_coordinates_.size()) {
  find_integration_ranges();
  select_probes();
  find_dependencies();
  // Programs usually declare a parameter after those that its prior depends on.
  for (bool has_progressed = true; has_progressed;) {
    has_progressed = false;
    for (std::size_t j = coordinates_.size(); j-- > 0;) has_progressed = try_to_eliminate(j) || has_progressed;
  }
}

void Prior::select_probes() {
  // Every fourth probe is a normal draw of this scale instead, in case the prior's draws miss a region.
  constexpr std::size_t kNormalProbePeriod = 4;
  constexpr double kNormalProbeScale = 2;
  // A vague prior of a scale draws values like 10³⁰⁰, at which no integral can be distinguished from an infinite one.
  constexpr double kMaxTransformedProbe = 20;
  constexpr double kMaxUnboundedProbe = 1e12;
  initial_points_.load_block(0, probes_);
  LaneVector noise(probes_.size());
  simd::Random(options_.seed, 0, simd::StreamPurpose::kAnalysis, 1).draw_normal(noise.data(), noise.size());
  for (std::size_t lane = kPosteriorProbeCount; lane < kLanes; ++lane) {
    std::vector<double> point = simd::get_lane(noise, lane);
    for (double& u : point) u *= kNormalProbeScale;
    if (lane % kNormalProbePeriod != 0)
      core_.get_target().draw_from_prior(simd::derive_seed(options_.seed, lane), point);
    for (std::size_t j = 0; j < point.size(); ++j) {
      const IntegrationRange& range = coordinates_[j].range;
      const double limit =
          std::min(-range.low, range.high) < IntegrationRange::kUnbounded ? kMaxTransformedProbe : kMaxUnboundedProbe;
      probes_[j][lane] = std::isfinite(point[j]) ? std::clamp(point[j], -limit, limit) : noise[j][lane];
    }
  }
}

// A summand depends on a coordinate if perturbing that changes it. Extreme values and NaN also trigger support checks.
void Prior::find_dependencies() {
  LaneVector before(summand_coordinates_.size());
  LaneVector after(summand_coordinates_.size());
  summand_mapper_->evaluate(probes_.data(), nullptr, before.data());
  for (std::size_t j = 0; j < coordinates_.size(); ++j) {
    core::check_cancellation();
    const Lanes original = probes_[j];
    Lanes rotated = original;
    std::rotate(rotated.begin(), rotated.begin() + kLanes / 2 + 1, rotated.end());
    std::vector<bool> depends(summand_coordinates_.size());
    for (const Lanes& perturbed : {rotated, simd::broadcast(IntegrationRange::kUnbounded),
                                   simd::broadcast(-IntegrationRange::kUnbounded), simd::broadcast(NAN)}) {
      probes_[j] = perturbed;
      summand_mapper_->evaluate(probes_.data(), nullptr, after.data());
      for (std::size_t s = 0; s < summand_coordinates_.size(); ++s) {
        if (after[s] == before[s]) continue;
        for (std::size_t lane = 0; lane < kLanes; ++lane)
          depends[s] = depends[s] || are_different(before[s][lane], after[s][lane]);
      }
    }
    probes_[j] = original;
    for (std::size_t s = 0; s < summand_coordinates_.size(); ++s) {
      if (!depends[s]) continue;
      coordinates_[j].summands.push_back(s);
      summand_coordinates_[s].push_back(j);
    }
  }
}

// A range extends as far as the parameters still respond to their coordinate.
void Prior::find_integration_ranges() {
  // Only an unbounded or affine parameter responds here.
  constexpr double kLinearLimit = 1e4;
  // The exponential of this, and its square, are still finite and non-zero.
  constexpr double kExponentialLimit = 300;
  // Here a value near a non-zero bound has half its digits left.
  constexpr double kBoundLimit = 18;
  const auto mapper = constrain_->make_mapper();
  LaneVector position = simd::broadcast(initial_points_[0]);
  LaneVector values(constrain_->get_output_count());
  for (std::size_t j = 0; j < coordinates_.size(); ++j) {
    core::check_cancellation();
    position[j] = {{-kLinearLimit, -2 * kLinearLimit, -kExponentialLimit, -kExponentialLimit - 1, kLinearLimit,
                    2 * kLinearLimit, kExponentialLimit, kExponentialLimit + 1}};
    mapper->evaluate(position.data(), nullptr, values.data());
    position[j] = simd::broadcast(initial_points_[0][j]);
    const auto responds = [&](std::size_t lane) {
      const auto is_finite = [&](const Lanes& v) { return std::isfinite(v[lane]); };
      const auto changes = [&](const Lanes& v) { return v[lane] != v[lane + 1]; };
      return std::all_of(values.begin(), values.end(), is_finite) && std::any_of(values.begin(), values.end(), changes);
    };
    const auto get_limit = [&](std::size_t lane) {
      return responds(lane) ? IntegrationRange::kUnbounded : responds(lane + 2) ? kExponentialLimit : kBoundLimit;
    };
    coordinates_[j].range = {-get_limit(0), get_limit(4)};
  }
}

UnivariateDensity Prior::make_conditional_density(std::size_t coordinate, std::size_t probe) const {
  return [this, coordinate, position = simd::broadcast(simd::get_lane(probes_, probe)),
          values = LaneVector(summand_coordinates_.size())](const Lanes& abscissas) mutable {
    core::check_cancellation();
    position[coordinate] = abscissas;
    summand_mapper_->evaluate(position.data(), nullptr, values.data());
    return sum_summands(coordinate, values);
  };
}

Lanes Prior::sum_summands(std::size_t coordinate, const LaneVector& summand_values) const {
  Lanes sum{};
  for (const std::size_t s : coordinates_[coordinate].summands) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) sum[lane] += summand_values[s][lane];
  }
  return sum;
}

bool Prior::try_to_eliminate(std::size_t coordinate) {
  using Outcome = UnivariateIntegral::Outcome;
  // A large model has many similar coordinates, which share this many integrals between them.
  constexpr std::size_t kTotalProbeCount = 1000;
  constexpr std::size_t kMinProbeCount = 3;
  // 100 times the error of the quadrature.
  constexpr double kLogIntegralTolerance = 1e-5;
  Coordinate& c = coordinates_[coordinate];
  if (c.integral || !std::exchange(c.needs_attempt, false)) return false;
  const bool is_independent =
      std::all_of(c.summands.begin(), c.summands.end(), [&](auto s) { return summand_coordinates_[s].size() == 1; });
  const auto integrate_at = [&](std::size_t probe) {
    return integrate(make_conditional_density(coordinate, probe), probes_[coordinate][probe], c.range, is_independent);
  };
  const UnivariateIntegral first = integrate_at(0);
  if (first.outcome != Outcome::kFinite && !(is_independent && first.outcome == Outcome::kDiverges)) return false;

  const std::size_t probe_count =
      is_independent ? 0 : std::clamp(kTotalProbeCount / coordinates_.size(), kMinProbeCount, kLanes - 1);
  for (std::size_t k = 0; k < probe_count; ++k) {
    const UnivariateIntegral other = integrate_at(1 + (coordinate * probe_count + k) % (kLanes - 1));
    if (other.outcome == Outcome::kUnresolved) continue;
    if (other.outcome != Outcome::kFinite || std::abs(other.log_value - first.log_value) > kLogIntegralTolerance)
      return false;
  }

  c.integral = first;
  c.is_independent = is_independent;
  elimination_order_.push_back(coordinate);
  for (const std::size_t s : c.summands) {
    is_summand_eliminated_[s] = true;
    for (const std::size_t neighbour : summand_coordinates_[s]) {
      if (neighbour == coordinate) continue;
      std::erase(coordinates_[neighbour].summands, s);
      coordinates_[neighbour].needs_attempt = true;
    }
  }
  return true;
}

Lanes Prior::compute_parameter_values(std::size_t coordinate, const Lanes& abscissas, std::size_t point_index) const {
  LaneVector position = simd::broadcast(initial_points_[point_index]);
  position[coordinate] = abscissas;
  LaneVector values(constrain_->get_output_count());
  constrain_->make_mapper()->evaluate(position.data(), nullptr, values.data());
  const auto varying = std::find_if(values.begin(), values.end(), [](const Lanes& v) { return v.front() != v.back(); });
  return varying == values.end() ? abscissas : *varying;
}

ImproperFactor Prior::make_improper_factor(std::size_t coordinate) const {
  const Lanes abscissas{{0, -15, -10, -6, -3, -2, -1, -0.3, 0.3, 1, 2, 3, 6, 10, 15, 18}};
  const Lanes log_density = make_conditional_density(coordinate, 0)(abscissas);
  const Lanes values = compute_parameter_values(coordinate, abscissas);
  ImproperFactor factor{core_.get_target().get_coordinate_name(coordinate), {values.begin(), values.end()}};
  for (const double value : log_density) factor.signature.push_back(value - log_density[0]);
  return factor;
}

std::vector<std::size_t> Prior::get_coupled_coordinates() const {
  std::vector<std::size_t> coupled;
  for (std::size_t j = 0; j < coordinates_.size(); ++j) {
    if (!coordinates_[j].integral) coupled.push_back(j);
  }
  return coupled;
}

std::optional<std::size_t> Prior::find_improper_coupled_coordinate() const {
  for (const std::size_t j : get_coupled_coordinates()) {
    const UnivariateIntegral integral =
        integrate(make_conditional_density(j, 0), probes_[j][0], coordinates_[j].range, false);
    if (integral.outcome == UnivariateIntegral::Outcome::kDiverges) return j;
  }
  return std::nullopt;
}

Prior::CoupledSample Prior::sample_coupled_coordinates() const {
  model::TermSelection terms{.likelihood = false, .split = options_.split};
  terms.summands.emplace();
  for (std::size_t s = 0; s < is_summand_eliminated_.size(); ++s) {
    if (!is_summand_eliminated_[s] && !summand_coordinates_[s].empty()) terms.summands->push_back(s);
  }
  const std::vector<std::size_t> coupled = get_coupled_coordinates();
  auto density = std::make_unique<SectionTarget>(core_.make_density(terms), coupled, initial_points_[0]);
  Points initial_points(initial_points_.count, coupled.size());
  for (std::size_t i = 0; i < initial_points.count; ++i) {
    for (std::size_t k = 0; k < initial_points.dimension; ++k) initial_points[i][k] = initial_points_[i][coupled[k]];
  }
  Sample sample = draw_sample(*density, initial_points, options_.seed);
  return {std::move(density), std::move(sample)};
}

PriorIntegral Prior::compute_integral() const {
  PriorIntegral result{{0, 0}};
  LaneVector values(summand_coordinates_.size());
  summand_mapper_->evaluate(probes_.data(), nullptr, values.data());
  for (std::size_t s = 0; s < summand_coordinates_.size(); ++s)
    result.log_value.value += summand_coordinates_[s].empty() ? values[s][0] : 0;

  for (std::size_t j = 0; j < coordinates_.size(); ++j) {
    const auto& integral = coordinates_[j].integral;
    if (!integral) continue;
    if (integral->outcome == UnivariateIntegral::Outcome::kFinite) {
      result.log_value.value += integral->log_value;
    } else {
      result.log_value.value += make_conditional_density(j, 0)(Lanes{})[0];
      result.improper_factors.push_back(make_improper_factor(j));
    }
  }
  if (elimination_order_.size() == coordinates_.size()) return result;

  if (const auto improper = find_improper_coupled_coordinate()) {
    result.improper_factors.push_back({core_.get_target().get_coordinate_name(*improper)});
    return result;
  }
  const CoupledSample coupled = sample_coupled_coordinates();
  const Estimate coupled_integral =
      estimate_log_integral(*coupled.density, coupled.sample, simd::derive_seed(options_.seed, 1));
  result.log_value = {result.log_value.value + coupled_integral.value, coupled_integral.error};
  result.convergence_failure = coupled.sample.convergence_failure;
  return result;
}

std::optional<PriorCurve> Prior::compute_marginal(std::size_t coordinate, double low, double high) const {
  const Coordinate& c = coordinates_[coordinate];
  if (!c.integral || !c.is_independent) return std::nullopt;
  // A parameter such as an element of a simplex is a function of several coordinates, and has no curve.
  if (compute_parameter_values(coordinate, {{high}}) !=
      compute_parameter_values(coordinate, {{high}}, initial_points_.count - 1))
    return std::nullopt;
  constexpr std::size_t kAbscissaCount = 8 * kLanes;
  const double step = (high - low) / (kAbscissaCount - 1);
  const UnivariateDensity density = make_conditional_density(coordinate, 0);
  PriorCurve curve{.is_proper = c.integral->outcome == UnivariateIntegral::Outcome::kFinite};
  for (std::size_t first = 0; first < kAbscissaCount; first += kLanes) {
    const auto get_abscissas = [&](double offset) {
      Lanes lanes{};
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        lanes[lane] = low + step * (static_cast<double>(first + lane) + offset);
      return lanes;
    };
    // The step of the central difference for the Jacobian, as a fraction of the grid's step.
    constexpr double kDifferenceStep = 0.05;
    const Lanes log_density = density(get_abscissas(0));
    const Lanes below = compute_parameter_values(coordinate, get_abscissas(-kDifferenceStep));
    const Lanes above = compute_parameter_values(coordinate, get_abscissas(kDifferenceStep));
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const double slope = std::abs((above[lane] - below[lane]) / (2 * kDifferenceStep * step));
      curve.values.push_back((above[lane] + below[lane]) / 2);
      curve.log_densities.push_back(log_density[lane] - std::log(slope) - c.integral->log_value);
    }
  }
  return curve;
}

}  // namespace lockstep::analysis
