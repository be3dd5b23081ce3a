functions {
#include prelude.stanfunctions
}
transformed data {
  array[3] real t = {0, 0.4, 1.5};
  array[3] vector[2] x = {[0, 1]', [0.3, -1]', [2, 0.5]'};
}
parameters {
  real<lower=0> sigma, period;
  array[2] real<lower=0> lengths;
  array[3] real s;
  array[3] vector[2] z;
}
transformed parameters {
  array[14] matrix[3, 3] matrices = {
    gp_exp_quad_cov(t, sigma, lengths[1]), gp_exp_quad_cov(t, s, sigma, lengths[1]), gp_exp_quad_cov(x, sigma, lengths),
    gp_exp_quad_cov(x, z, sigma, lengths[2]), gp_exponential_cov(s, sigma, lengths[1]), gp_exponential_cov(x, z, sigma, lengths),
    gp_matern32_cov(t, sigma, lengths[1]), gp_matern32_cov(z, sigma, lengths), gp_matern52_cov(t, s, sigma, lengths[1]),
    gp_matern52_cov(x, sigma, lengths), gp_periodic_cov(t, sigma, lengths[1], period),
    gp_periodic_cov(x, z, sigma, lengths[1], period), gp_dot_prod_cov(s, sigma), gp_dot_prod_cov(x, z, sigma)};
}
model {
  for (item in matrices) target += weigh(item);
}
