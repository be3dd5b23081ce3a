// The distributions by name. Their arguments are Stan's, in Stan's order.
#pragma once

#include <initializer_list>
#include <lockstep/distribution.hpp>
#include <string_view>

namespace lockstep {

/// Throws Error if there is no such family, or it needs more arguments.
Distribution named(std::string_view family, std::initializer_list<Operand> arguments);

inline Distribution normal(Operand mu, Operand sigma) { return named("normal", {mu, sigma}); }
inline Distribution std_normal() { return named("std_normal", {}); }
inline Distribution student_t(Operand nu, Operand mu, Operand sigma) { return named("student_t", {nu, mu, sigma}); }
inline Distribution cauchy(Operand mu, Operand sigma) { return named("cauchy", {mu, sigma}); }
inline Distribution logistic(Operand mu, Operand sigma) { return named("logistic", {mu, sigma}); }
inline Distribution gumbel(Operand mu, Operand beta) { return named("gumbel", {mu, beta}); }
inline Distribution double_exponential(Operand mu, Operand sigma) { return named("double_exponential", {mu, sigma}); }
inline Distribution skew_double_exponential(Operand mu, Operand sigma, Operand tau) {
  return named("skew_double_exponential", {mu, sigma, tau});
}
inline Distribution skew_normal(Operand xi, Operand omega, Operand alpha) {
  return named("skew_normal", {xi, omega, alpha});
}
inline Distribution exp_mod_normal(Operand mu, Operand sigma, Operand lambda) {
  return named("exp_mod_normal", {mu, sigma, lambda});
}
inline Distribution von_mises(Operand mu, Operand kappa) { return named("von_mises", {mu, kappa}); }

inline Distribution lognormal(Operand mu, Operand sigma) { return named("lognormal", {mu, sigma}); }
inline Distribution exponential(Operand rate) { return named("exponential", {rate}); }
inline Distribution gamma(Operand shape, Operand rate) { return named("gamma", {shape, rate}); }
inline Distribution inv_gamma(Operand shape, Operand scale) { return named("inv_gamma", {shape, scale}); }
inline Distribution chi_square(Operand nu) { return named("chi_square", {nu}); }
inline Distribution inv_chi_square(Operand nu) { return named("inv_chi_square", {nu}); }
inline Distribution scaled_inv_chi_square(Operand nu, Operand s) { return named("scaled_inv_chi_square", {nu, s}); }
inline Distribution weibull(Operand shape, Operand scale) { return named("weibull", {shape, scale}); }
inline Distribution frechet(Operand shape, Operand scale) { return named("frechet", {shape, scale}); }
inline Distribution rayleigh(Operand sigma) { return named("rayleigh", {sigma}); }
inline Distribution loglogistic(Operand scale, Operand shape) { return named("loglogistic", {scale, shape}); }
inline Distribution pareto(Operand minimum, Operand shape) { return named("pareto", {minimum, shape}); }
inline Distribution pareto_type_2(Operand mu, Operand scale, Operand shape) {
  return named("pareto_type_2", {mu, scale, shape});
}
inline Distribution wiener(Operand alpha, Operand tau, Operand beta, Operand delta) {
  return named("wiener", {alpha, tau, beta, delta});
}

inline Distribution uniform(Operand lower, Operand upper) { return named("uniform", {lower, upper}); }
inline Distribution beta(Operand a, Operand b) { return named("beta", {a, b}); }
inline Distribution beta_proportion(Operand mu, Operand kappa) { return named("beta_proportion", {mu, kappa}); }

inline Distribution bernoulli(Operand p) { return named("bernoulli", {p}); }
inline Distribution bernoulli_logit(Operand eta) { return named("bernoulli_logit", {eta}); }
inline Distribution binomial(Operand n, Operand p) { return named("binomial", {n, p}); }
inline Distribution binomial_logit(Operand n, Operand eta) { return named("binomial_logit", {n, eta}); }
inline Distribution beta_binomial(Operand n, Operand a, Operand b) { return named("beta_binomial", {n, a, b}); }
inline Distribution hypergeometric(Operand n, Operand a, Operand b) { return named("hypergeometric", {n, a, b}); }
inline Distribution discrete_range(Operand lower, Operand upper) { return named("discrete_range", {lower, upper}); }
inline Distribution poisson(Operand rate) { return named("poisson", {rate}); }
inline Distribution poisson_log(Operand eta) { return named("poisson_log", {eta}); }
inline Distribution neg_binomial(Operand shape, Operand rate) { return named("neg_binomial", {shape, rate}); }
inline Distribution neg_binomial_2(Operand mu, Operand phi) { return named("neg_binomial_2", {mu, phi}); }
inline Distribution neg_binomial_2_log(Operand eta, Operand phi) { return named("neg_binomial_2_log", {eta, phi}); }
inline Distribution beta_neg_binomial(Operand r, Operand a, Operand b) { return named("beta_neg_binomial", {r, a, b}); }
inline Distribution yule_simon(Operand alpha) { return named("yule_simon", {alpha}); }

inline Distribution categorical(Operand p) { return named("categorical", {p}); }
inline Distribution categorical_logit(Operand eta) { return named("categorical_logit", {eta}); }
inline Distribution ordered_logistic(Operand eta, Operand c) { return named("ordered_logistic", {eta, c}); }
inline Distribution ordered_probit(Operand eta, Operand c) { return named("ordered_probit", {eta, c}); }
inline Distribution multinomial(Operand p) { return named("multinomial", {p}); }
inline Distribution multinomial_logit(Operand eta) { return named("multinomial_logit", {eta}); }
inline Distribution dirichlet(Operand alpha) { return named("dirichlet", {alpha}); }
inline Distribution dirichlet_multinomial(Operand alpha) { return named("dirichlet_multinomial", {alpha}); }

inline Distribution multi_normal(Operand mu, Operand sigma) { return named("multi_normal", {mu, sigma}); }
inline Distribution multi_normal_cholesky(Operand mu, Operand l) { return named("multi_normal_cholesky", {mu, l}); }
inline Distribution multi_normal_prec(Operand mu, Operand omega) { return named("multi_normal_prec", {mu, omega}); }
inline Distribution multi_student_t(Operand nu, Operand mu, Operand sigma) {
  return named("multi_student_t", {nu, mu, sigma});
}
inline Distribution multi_student_t_cholesky(Operand nu, Operand mu, Operand l) {
  return named("multi_student_t_cholesky", {nu, mu, l});
}
inline Distribution multi_gp(Operand sigma, Operand w) { return named("multi_gp", {sigma, w}); }
inline Distribution multi_gp_cholesky(Operand l, Operand w) { return named("multi_gp_cholesky", {l, w}); }
inline Distribution lkj_corr(Operand eta) { return named("lkj_corr", {eta}); }
inline Distribution lkj_corr_cholesky(Operand eta) { return named("lkj_corr_cholesky", {eta}); }
inline Distribution lkj_cov(Operand mu, Operand sigma, Operand eta) { return named("lkj_cov", {mu, sigma, eta}); }
inline Distribution wishart(Operand nu, Operand sigma) { return named("wishart", {nu, sigma}); }
inline Distribution wishart_cholesky(Operand nu, Operand l) { return named("wishart_cholesky", {nu, l}); }
inline Distribution inv_wishart(Operand nu, Operand sigma) { return named("inv_wishart", {nu, sigma}); }
inline Distribution inv_wishart_cholesky(Operand nu, Operand l) { return named("inv_wishart_cholesky", {nu, l}); }

}  // namespace lockstep
