// Hidden Markov models, by the scaled forward algorithm, and the dynamic linear model, by the Kalman filter.
#include <numbers>

#include "math/family.hpp"
#include "math/linear_algebra.hpp"
#include "stan/library/algebra.hpp"
#include "stan/library/distributions.hpp"

namespace lockstep::stan {
namespace {

std::vector<Real> normalise(std::vector<Real> weights) {
  const Real scale = 1 / sum(weights);
  for (Real& weight : weights) weight *= scale;
  return weights;
}

/// Of the arguments (log densities of each state and observation, transition matrix, initial distribution).
struct ForwardPass {
  explicit ForwardPass(const BuiltinCall& call)
      : transitions(call.get_matrix(1)),
        emissions(call.get_matrix(0).transpose().copy()),
        state_count(emissions.cols()) {
    call.check_equal_sizes(state_count, call[2].size());
    call.get_builder().require("the initial distribution", {state_count}, call.get_elements(2),
                               {Constraint::Kind::kSimplex});
    if (emissions.rows() > 1) {
      call.check_equal_sizes(state_count, call.get_square_matrix(1).rows());
      call.get_builder().require("the transition matrix", {state_count, state_count}, transitions.elements(),
                                 {Constraint::Kind::kSimplex});
    }
    const Matrix transposed_transitions = transitions.transpose();
    std::vector<Real> weights(call.get_elements(2).begin(), call.get_elements(2).end());
    for (std::size_t n = 0; n < emissions.rows() && state_count > 0; ++n) {
      if (n > 0) weights = multiply(transposed_transitions.elements(), state_count, filtered.back());
      Real max_log_emission = emissions(n, 0);
      for (std::size_t k = 1; k < state_count; ++k) max_log_emission = max(emissions(n, k), max_log_emission);
      for (std::size_t k = 0; k < state_count; ++k)
        weights[k] *= emissions.at(n, k) = exp(emissions(n, k) - max_log_emission);
      log_marginal += max_log_emission + log(sum(weights));
      filtered.push_back(normalise(weights));
    }
  }

  Matrix transitions;
  /// A row for each observation, scaled so that its largest is 1.
  Matrix emissions;
  std::size_t state_count;
  /// P(state at n | observations up to n)
  std::vector<std::vector<Real>> filtered;
  Real log_marginal = 0;
};

Value compute_smoothed_probabilities(const BuiltinCall& call) {
  const ForwardPass pass(call);
  Matrix smoothed(pass.state_count, pass.emissions.rows());
  std::vector<Real> backward(pass.state_count, 1);
  for (std::size_t n = pass.filtered.size(); n-- > 0;) {
    std::vector<Real> weights = pass.filtered[n];
    for (std::size_t k = 0; k < pass.state_count; ++k) weights[k] *= backward[k];
    weights = normalise(weights);
    for (std::size_t k = 0; k < pass.state_count; ++k) {
      smoothed.at(k, n) = weights[k];
      backward[k] *= pass.emissions(n, k);
    }
    if (n > 0) backward = normalise(multiply(pass.transitions.elements(), pass.state_count, backward));
  }
  return smoothed;
}

/// Samples the last state, and then each given the next.
Value draw_state_path(const BuiltinCall& call) {
  const ForwardPass pass(call);
  std::vector<Real> path(pass.filtered.size());
  for (std::size_t n = path.size(); n-- > 0;) {
    std::vector<Real> weights = pass.filtered[n];
    for (std::size_t k = 0; n + 1 < path.size() && k < pass.state_count; ++k) {
      Real transition_probability = 0;
      for (std::size_t next = 0; next < pass.state_count; ++next)
        transition_probability = select(path[n + 1] == next + 1, pass.transitions(k, next), transition_probability);
      weights[k] *= transition_probability;
    }
    weights = normalise(weights);
    path[n] = call.get_builder().random({math::find_family("categorical"), {weights}});
  }
  return path;
}

/// By the Cholesky factor of the matrix with its diagonal raised by the tolerance of a constraint.
Real is_positive_semidefinite(const Matrix& covariance) {
  Matrix raised = covariance.copy();
  for (std::size_t i = 0; i < raised.rows(); ++i) {
    raised.at(i, i) += math::kConstraintTolerance * raised(i, i) + std::numeric_limits<double>::min();
  }
  return math::has_positive_diagonal(compute_cholesky_factor(raised).elements(), raised.rows());
}

/// y(t) ~ N(F' x(t), V), x(t) ~ N(G x(t - 1), W), x(0) ~ N(m0, C0), for the arguments (y, F, G, V, W, m0, C0).
Value compute_dynamic_linear_model_density(const BuiltinCall& call) {
  const Matrix y = call.get_matrix(0);
  const Matrix design = call.get_matrix(1).transpose();
  const Matrix evolution = call.get_square_matrix(2);
  const Matrix noise = call.get_type(3).is(BaseType::kMatrix)
                           ? call.get_symmetric_matrix(3)
                           : Matrix::generate(call[3].size(), call[3].size(), [&](std::size_t i, std::size_t j) {
                               return i == j ? call.get_elements(3)[i] : 0;
                             });
  const Matrix innovation = call.get_symmetric_matrix(4);
  Matrix mean = call.get_matrix(5);
  Matrix variance = call.get_symmetric_matrix(6);

  for (const Value& argument : call.get_arguments())
    call.require_in(math::Domain::kFinite, "element", argument.elements());
  for (const Matrix& covariance : {noise, innovation, variance}) {
    call.require(is_positive_semidefinite(covariance), "a covariance matrix is not positive semidefinite");
  }

  Real log_density = -0.5 * log(Real(2 * std::numbers::pi)) * y.elements().size();
  for (std::size_t t = 0; t < y.cols(); ++t) {
    mean = evolution * mean;
    variance = symmetrise(evolution * variance * evolution.transpose() + innovation);
    const Matrix covariance = design * variance;
    const Matrix lower = compute_cholesky_factor(symmetrise(covariance * design.transpose() + noise));
    call.require(math::has_positive_diagonal(lower.elements(), lower.rows()),
                 "the covariance of an observation is not positive definite");
    const Matrix error = solve_lower(lower, y.block(0, t, y.rows(), 1) - design * mean);
    const Matrix gain = solve_lower(lower, covariance).transpose();
    mean = mean + gain * error;
    variance = variance - multiply_by_own_transpose(gain);
    log_density -= 0.5 * (math::log_determinant_of_factor(lower.elements(), lower.rows()) +
                          dot(error.elements(), error.elements()));
  }
  if (call.get_truncation() != nullptr) call.get_builder().add(log_density, classify_density_by_variate(call[0]));
  return log_density;
}

}  // namespace

FunctionGroup make_state_space_functions() {
  return {"Hidden Markov and state-space models",
          {{"hmm_marginal", "real(matrix, matrix, vector)",
            [](const BuiltinCall& c) -> Value { return ForwardPass(c).log_marginal; }},
           {"hmm_hidden_state_prob", "matrix(matrix, matrix, vector)", compute_smoothed_probabilities},
           {"hmm_latent_rng", "int[](matrix, matrix, vector)", draw_state_path},
           {.name = "gaussian_dlm_obs_lpdf",
            .signatures = "real(matrix, matrix, matrix, matrix, matrix, vector, matrix); "
                          "real(matrix, matrix, matrix, vector, matrix, vector, matrix)",
            .apply = compute_dynamic_linear_model_density,
            .is_density = true}}};
}

}  // namespace lockstep::stan
