// Growth curves whose coefficients are multivariate normal, with Wishart priors.
data {
  int J, T;
  array[J] vector[T] y;
  vector[T] age;
  cov_matrix[2] R;
}
parameters {
  array[J] vector[2] beta;
  vector[2] mu;
  cov_matrix[2] precision;
  corr_matrix[T] Omega;
  vector<lower=0>[T] tau;
  cholesky_factor_cov[2] root;
}
transformed parameters {
  cov_matrix[2] Sigma = inverse(precision);
}
model {
  array[J] vector[T] fitted;
  for (j in 1:J) fitted[j] = beta[j, 1] + beta[j, 2] * age;
  precision ~ wishart(3, R);
  root ~ inv_wishart_cholesky(4, cholesky_decompose(R));
  mu ~ multi_normal_cholesky([0, 0], root);
  beta ~ multi_normal_prec(mu, precision);
  beta[1] ~ multi_student_t(5, mu, Sigma);
  Omega ~ lkj_corr(2);
  tau ~ double_exponential(0, 1);
  y ~ multi_normal(fitted, quad_form_diag(Omega, tau));
}
generated quantities {
  vector[2] another = multi_normal_rng(mu, Sigma);
  real rho = Sigma[1, 2] / sqrt(prod(diagonal(Sigma)));
}
