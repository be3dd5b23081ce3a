transformed data {
  matrix[3, 2] X = [[1, 0.5], [-0.3, 2], [0, -1]];
  array[3] int y = {1, 0, 1}, n = {4, 2, 7};
}
parameters {
  real alpha;
  vector[3] alphas;
  vector[2] beta;
  vector<lower=0>[3] scales;
}
transformed parameters {
  array[11] real densities = {
    normal_id_glm_lpdf(alphas | X, alpha, beta, scales), normal_id_glm_lpdf(alphas | X[1], alphas / 2, beta, scales[1]),
    bernoulli_logit_glm_lpmf(y | X, alphas, beta), bernoulli_logit_glm_lpmf(y | X[2], alpha, beta),
    binomial_logit_glm_lpmf(y | n, X, alpha, beta), poisson_log_glm_lpmf(n | X, alpha, beta),
    neg_binomial_2_log_glm_lpmf(n | X, alphas, beta, scales[2]), normal_cdf(alphas | alpha, scales),
    gamma_lccdf(scales | 2, scales[1]), binomial_lcdf(y | n, inv_logit(alphas)), normal_lpdf(alphas[2:1] | 0, 1)};
}
model {
  target += densities;
}
generated quantities {
  array[3] int certain = bernoulli_logit_glm_rng(X, [900, -900, 900]', beta);
}
