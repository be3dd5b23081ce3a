// A latent Gaussian process for counts, with predictions at new locations.
data {
  int N, M;
  array[N] vector[2] x;
  array[M] vector[2] x_new;
  array[N] int y;
}
parameters {
  array[2] real<lower=0> length;
  real<lower=0> alpha;
  vector[N] eta;
}
transformed parameters {
  matrix[N, N] L = cholesky_decompose(add_diag(gp_matern32_cov(x, alpha, length), 1e-3));
  vector[N] f = L * eta;
}
model {
  length ~ inv_gamma(5, 5);
  alpha ~ std_normal();
  eta ~ std_normal();
  y ~ poisson_log(f);
}
generated quantities {
  vector[M] f_new = gp_matern32_cov(x, x_new, alpha, length)' * mdivide_right_tri_low(mdivide_left_tri_low(L, f)', L)';
}
